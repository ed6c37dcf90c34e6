//! Checks the Grafana dashboard against the types that Grafana publishes as its schema.

use std::{fs, process::Command};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    install,
    shell::{Run, workspace},
};

const PACKAGES: [&str; 2] = ["@grafana/schema@13.2.3", "typescript@5.9"];

/// JSON holds an enum's value, which TypeScript would not take for the enum.
const PRELUDE: &str = r#"import type { Dashboard, GraphFieldConfig } from "@grafana/schema";
type Json<T> = unknown extends T ? T : T extends string ? `${T}`
  : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
"#;

pub fn check() -> Result<()> {
    install::programs(&[("npm", "npm")])?;
    let tools = install::cached("grafana-schema-13.2.3", |directory| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--silent", "--ignore-scripts", "--prefix"]).arg(directory);
        npm.args(PACKAGES).run()
    })?;
    let text = fs::read_to_string(workspace().join("monitor/packaging/dashboard.json"))?;
    let mut source = format!("{PRELUDE}({text}) satisfies Json<Dashboard>;\n");
    let dashboard: Value = serde_json::from_str(&text)?;
    // The dashboard's type leaves a panel's options to its plugin.
    for panel in dashboard["panels"].as_array().context("it has no panels")? {
        let plugin = match panel["type"].as_str().unwrap_or_default() {
            "row" => continue,
            "table" => "Table",
            "timeseries" => "TimeSeries",
            "state-timeline" => "StateTimeline",
            other => anyhow::bail!("name the plugin of the panel type {other} here"),
        };
        let folder = format!("@grafana/schema/dist/esm/raw/composable/{}", plugin.to_lowercase());
        let module = format!("{folder}/panelcfg/x/{plugin}PanelCfg_types.gen");
        source += &format!("({}) satisfies Json<import({module:?}).Options>;\n", panel["options"]);
        if let Some(custom) = panel["fieldConfig"]["defaults"].get("custom") {
            source += &format!("({custom}) satisfies Json<GraphFieldConfig>;\n");
        }
    }
    fs::write(tools.join("dashboard.ts"), source)?;
    let mut tsc = Command::new(tools.join("node_modules/.bin/tsc"));
    tsc.args([
        "--noEmit",
        "--strict",
        "--skipLibCheck",
        "--module",
        "preserve",
        "--target",
        "es2022",
    ]);
    tsc.arg("dashboard.ts").current_dir(tools).run()
}

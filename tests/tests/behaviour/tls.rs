//! TLS: its modes, its options and its certificates.

use std::{path::Path, process::Command};

use rig::*;

use crate::login::over_tcp;

const LEAF: &str = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";

/// Makes `NAME.pem` and `NAME.key`: an authority, or a certificate signed by `ca`.
fn certificate(directory: &Scratch, name: &str, extra: &str) {
    openssl(
        directory,
        &format!(
            "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -keyout {name}.key -out {name}.pem {extra}"
        ),
    );
}

fn openssl(directory: &Scratch, words: &str) {
    output_of(Command::new("openssl").args(words.split_whitespace()).current_dir(directory.root()));
}

fn server_with_certificate(binary: &Path, pki: &Scratch) -> Server {
    let mut builder = Server::builder(binary).tcp();
    for (kind, file) in [("ca", "ca.pem"), ("cert", "server.pem"), ("key", "server.key")] {
        builder = builder.option(format!("--ssl-{kind}={}", pki.at(file)));
    }
    builder.start()
}

fn two_authorities_and_a_server() -> Scratch {
    let pki = scratch();
    certificate(&pki, "ca", "");
    certificate(&pki, "other-ca", "");
    // Valid for the address, and so not for the name `localhost`.
    certificate(&pki, "server", &format!("{LEAF} -addext subjectAltName=IP:127.0.0.1"));
    pki
}

#[test]
#[ignore = "needs --full"]
fn each_ssl_mode_accepts_and_refuses_what_it_should() {
    let pki = two_authorities_and_a_server();
    certificate(&pki, "client", LEAF);
    let bare_ssl = pki.write("my.cnf", "[client]\nskip-ssl\nssl\n");
    let [ca, other_ca, cert, key] =
        ["ca.pem", "other-ca.pem", "client.pem", "client.key"].map(|name| pki.at(name));
    for binary in servers() {
        let server = server_with_certificate(&binary, &pki);
        server.sql("CREATE USER secure REQUIRE SSL; CREATE USER certified REQUIRE X509");
        for (host, words, refusal) in [
            ("127.0.0.1", "--ssl-mode DISABLED".into(), Some("login refused")),
            ("127.0.0.1", String::new(), None),
            ("127.0.0.1", format!("--ssl-mode required --ssl-ca {other_ca}"), None),
            ("127.0.0.1", format!("--ssl-mode VERIFY_CA --ssl-ca {ca}"), None),
            ("localhost", format!("--ssl-mode VERIFY_CA --ssl-ca {ca}"), None),
            (
                "127.0.0.1",
                format!("--ssl-mode VERIFY_CA --ssl-ca {other_ca}"),
                Some("UnknownIssuer"),
            ),
            ("127.0.0.1", format!("--ssl-ca {other_ca}"), Some("UnknownIssuer")),
            (
                "127.0.0.1",
                format!("--defaults-file {bare_ssl} --ssl-ca {other_ca}"),
                Some("UnknownIssuer"),
            ),
            ("127.0.0.1", format!("--defaults-file {bare_ssl}"), None),
            ("127.0.0.1", "--ssl-mode VERIFY_CA".into(), Some("needs --ssl-ca")),
            ("127.0.0.1", format!("--ssl-mode VERIFY_IDENTITY --ssl-ca {ca}"), None),
            (
                "localhost",
                format!("--ssl-mode VERIFY_IDENTITY --ssl-ca {ca}"),
                Some("not valid for name"),
            ),
            (
                "127.0.0.1",
                format!("--ssl-mode VERIFY_IDENTITY --ssl-ca {other_ca}"),
                Some("UnknownIssuer"),
            ),
            ("127.0.0.1", "--ssl-mode VERIFY_IDENTITY".into(), Some("UnknownIssuer")),
            ("127.0.0.1", "-u certified".into(), Some("login refused")),
            ("127.0.0.1", format!("-u certified --ssl-cert {cert} --ssl-key {key}"), None),
        ] {
            println!("{host} {words}");
            let output = over_tcp(&server, host, &format!("-u secure {words}")).run();
            match refusal {
                Some(reason) => output.failed(1, &[reason]),
                None => output.succeeded(),
            };
        }
    }
    let plain = Server::builder(&mariadb()).tcp().option("--skip-ssl").start();
    over_tcp(&plain, "127.0.0.1", "--ssl-mode PREFERRED").run().succeeded();
    over_tcp(&plain, "127.0.0.1", "--ssl-mode REQUIRED").run().failed(1, &["no TLS connection"]);
}

#[test]
#[ignore = "needs --full"]
fn security_options_act_as_in_the_stock_client_or_are_refused_by_name() {
    let pki = two_authorities_and_a_server();
    let [right, wrong] = ["ca", "other-ca"].map(|name| {
        let directory = pki.make_directory(&format!("{name}.d"));
        std::fs::copy(pki.at(&format!("{name}.pem")), format!("{directory}/ca.pem")).unwrap();
        openssl(&pki, &format!("rehash {directory}"));
        directory
    });
    let server = server_with_certificate(&mariadb(), &pki);
    let file = |lines: &str| pki.write("my.cnf", format!("[client]\n{lines}\n"));
    let ours = |lines: &str| {
        over_tcp(&server, "127.0.0.1", &format!("--defaults-file {}", file(lines))).run()
    };

    let verify = "ssl-verify-server-cert";
    for (lines, logs_in) in [
        (format!("{verify}\ndisable-{verify}"), true),
        (format!("{verify}\nskip_ssl_verify_server_cert"), true),
        (format!("{verify}\n{verify}=false"), true),
        (format!("{verify}\nloose-enable-{verify}=0"), true),
        (format!("skip-{verify}\nenable-{verify}"), false),
        (format!("skip-{verify}=0"), false),
        ("ssl-verify=ON".into(), false),
        (format!("{verify}\nssl-capath={right}"), true),
        (format!("ssl-capath={wrong}"), false),
        (format!("skip-ssl\n{verify}\nssl-capath={wrong}"), false),
    ] {
        let mut stock = Command::new("mariadb");
        stock.arg(format!("--defaults-file={}", file(&lines)));
        stock.args(["-h127.0.0.1", &format!("-P{}", server.port()), "-eDO 1"]);
        // Its version 10.11 checks no certificate unless it is told to.
        stock.args(lines.starts_with("ssl-capath").then(|| format!("--{verify}")));
        assert_eq!(stock.output().unwrap().status.success(), logs_in, "the stock client: {lines}");
        assert_eq!(ours(&lines).code == Some(0), logs_in, "{lines}");
    }
    for name in ["ssl-fp", "ssl-fplist", "ssl-crl", "ssl-crlpath", "ssl-cipher", "tls-version"] {
        ours(&format!("{name}=x")).failed(1, &[&format!("cannot honour the option {name}:")]);
        ours(&format!("{name}=x\n[fsynctop]\n{name}=")).succeeded();
    }
    ours(&format!("{verify}=yes")).failed(1, &["line 2", "must be 1, on or true"]);
}

#[test]
#[ignore = "needs --full"]
fn a_certificate_of_version_1_is_named() {
    let pki = scratch();
    certificate(&pki, "ca", "");
    openssl(&pki, "req -newkey rsa:2048 -nodes -subj /CN=old -keyout server.key -out request");
    openssl(&pki, "x509 -req -in request -CA ca.pem -CAkey ca.key -days 2 -out server.pem");
    let server = server_with_certificate(&mariadb(), &pki);
    server.sql("CREATE USER secure REQUIRE SSL");
    let run = |words: &str| over_tcp(&server, "127.0.0.1", words).run();
    let cause = "the server's certificate is X.509 version 1";

    let fell_back = run("").succeeded().stderr;
    assert!(fell_back.contains("not encrypted") && fell_back.contains(cause), "{fell_back}");
    for words in ["-u secure", "--ssl-mode REQUIRED", "--enable-cleartext-plugin"] {
        run(words).failed(1, &[cause]);
    }
    let own = format!("--ssl-cert {} --ssl-key {}", pki.at("server.pem"), pki.at("server.key"));
    run(&format!("--ssl-mode REQUIRED {own}"))
        .failed(1, &["the certificate in --ssl-cert is X.509"]);
}

//! How a statement is made and sent.

use mysql_async::{Conn, Result, Row, prelude::Queryable};
use strum::VariantArray;

use crate::model::Signal;

type NameList = &'static [&'static str];

/// Only this module can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Statement(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    Fixed(&'static str),
    Variables(&'static [NameList]),
    Status(&'static [NameList]),
}

/// Variables that are read by `SELECT @@GLOBAL.name`, which fails on one that the server lacks.
#[derive(Clone, Copy)]
pub struct Selection(pub(super) NameList);

impl Statement {
    pub async fn rows(self, conn: &mut Conn) -> Result<Vec<Row>> {
        conn.query(self.text()).await
    }

    /// What a `SHOW VARIABLES` asks for, with one selection for each name.
    pub fn one_by_one(self) -> impl Iterator<Item = Selection> {
        let lists = match self.0 {
            Form::Variables(lists) => lists,
            Form::Fixed(_) | Form::Status(_) => &[],
        };
        lists.iter().flat_map(|names| names.chunks(1)).map(Selection)
    }

    pub fn text(self) -> String {
        let (what, names) = match self.0 {
            Form::Fixed(text) => return text.into(),
            Form::Variables(lists) => ("VARIABLES", lists.concat()),
            Form::Status(lists) => {
                let of_signals = Signal::VARIANTS.iter().map(|signal| signal.declaration().status);
                ("STATUS", lists.iter().copied().chain(of_signals).flatten().copied().collect())
            }
        };
        format!("SHOW GLOBAL {what} WHERE Variable_name IN ('{}')", names.join("', '"))
    }
}

impl Selection {
    /// The names that `exists` accepts, and a row with their values.
    pub async fn read(
        self,
        conn: &mut Conn,
        exists: impl Fn(&str) -> bool,
    ) -> Result<(Vec<&'static str>, Option<Row>)> {
        let names: Vec<_> = self.0.iter().copied().filter(|name| exists(name)).collect();
        let row = conn.query_first(select(&names)).await?;
        Ok((names, row))
    }
}

/// The protocol's own, which runs no statement and takes no lock.
pub async fn ping(conn: &mut Conn) -> Result<()> {
    conn.ping().await
}

pub(super) fn select(names: &[&str]) -> String {
    format!("SELECT @@GLOBAL.{}", names.join(", @@GLOBAL."))
}

pub(super) const fn fixed(text: &'static str) -> Statement {
    Statement(Form::Fixed(text))
}

pub(super) const fn variables(lists: &'static [NameList]) -> Statement {
    Statement(Form::Variables(lists))
}

pub(super) const fn status(lists: &'static [NameList]) -> Statement {
    Statement(Form::Status(lists))
}

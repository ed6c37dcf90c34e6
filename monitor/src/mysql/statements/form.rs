//! How a statement is made and sent.

use mysql_async::{Conn, Result, Row, prelude::Queryable};

type NameList = &'static [&'static str];

/// Only this module can make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Statement(Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    Fixed(&'static str),
    Show { what: &'static str, lists: &'static [NameList] },
}

/// Variables that are read by `SELECT @@GLOBAL.name`, which fails on one that the server lacks.
#[derive(Clone, Copy)]
pub struct Selection(pub(super) NameList);

impl Statement {
    pub async fn rows(self, conn: &mut Conn) -> Result<Vec<Row>> {
        conn.query(self.text()).await
    }

    /// What a `SHOW` asks for, with one selection for each name.
    pub fn one_by_one(self) -> impl Iterator<Item = Selection> {
        let lists = match self.0 {
            Form::Show { lists, .. } => lists,
            Form::Fixed(_) => &[],
        };
        lists.iter().flat_map(|names| names.chunks(1)).map(Selection)
    }

    pub fn text(self) -> String {
        match self.0 {
            Form::Fixed(text) => text.into(),
            Form::Show { what, lists } => {
                let names = lists.concat().join("', '");
                format!("SHOW GLOBAL {what} WHERE Variable_name IN ('{names}')")
            }
        }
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

pub(super) fn select(names: &[&str]) -> String {
    format!("SELECT @@GLOBAL.{}", names.join(", @@GLOBAL."))
}

pub(super) const fn fixed(text: &'static str) -> Statement {
    Statement(Form::Fixed(text))
}

pub(super) const fn show(what: &'static str, lists: &'static [NameList]) -> Statement {
    Statement(Form::Show { what, lists })
}

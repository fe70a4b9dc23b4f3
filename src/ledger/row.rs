//! Reads a result's rows into tuples and structs.

use anyhow::Result;
use rusqlite::types::FromSql;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sqlx::{Any, Column as _, Decode, Row as _, Type, any::AnyRow};

pub trait Row: Sized + Send + 'static {
    fn from_columns(columns: &mut Columns) -> Result<Self>;
}

/// An integer or a text, or an option of either.
pub trait Column: FromSql + for<'r> Decode<'r, Any> + Type<Any> + Send + 'static {}
impl<T: FromSql + for<'r> Decode<'r, Any> + Type<Any> + Send + 'static> Column for T {}

#[derive(Clone, Copy)]
pub(super) enum Source<'r> {
    Sqlite(&'r rusqlite::Row<'r>),
    Server(&'r AnyRow),
}

impl Source<'_> {
    pub fn read<T: Row>(self) -> Result<T> {
        T::from_columns(&mut Columns { source: self, taken: 0 })
    }
}

/// One row, read from left to right.
pub struct Columns<'r> {
    source: Source<'r>,
    taken: usize,
}

impl Columns<'_> {
    pub fn take<T: Column>(&mut self) -> Result<T> {
        let value = match self.source {
            Source::Sqlite(row) => row.get(self.taken)?,
            Source::Server(row) => row.try_get(self.taken)?,
        };
        self.taken += 1;
        Ok(value)
    }

    pub fn word<T: DeserializeOwned>(&mut self) -> Result<T> {
        super::from_word(&self.take::<String>()?)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        Ok(serde_json::from_str(&self.take::<String>()?)?)
    }

    fn names(&self) -> Vec<String> {
        match self.source {
            Source::Sqlite(row) => row.as_ref().column_names().map(String::from).collect(),
            Source::Server(row) => row.columns().iter().map(|column| column.name().into()).collect(),
        }
    }
}

/// Any row, by column name.
impl Row for Map<String, Value> {
    fn from_columns(columns: &mut Columns) -> Result<Self> {
        let names = columns.names().into_iter();
        let field = |name| match columns.take::<Option<i64>>() {
            Ok(integer) => Ok((name, integer.into())),
            Err(_) => Ok((name, columns.take::<Option<String>>()?.into())),
        };
        names.map(field).collect()
    }
}

macro_rules! row_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Column, $($rest: Column),*> Row for ($first, $($rest),*) {
            fn from_columns(columns: &mut Columns) -> Result<Self> {
                Ok((columns.take::<$first>()?, $(columns.take::<$rest>()?),*))
            }
        }
        row_tuples!($($rest)*);
    };
}
row_tuples!(A B C D E F G H I J K L M N O P);

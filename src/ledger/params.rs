//! The values for a query's `?`s.

use std::ops::Range;

use rusqlite::types::{ToSqlOutput, ValueRef};
use sqlx::{Arguments, any::AnyArguments};

/// PostgreSQL wants a type even for a null.
enum Param {
    Integer(Option<i64>),
    Text(Option<Range<usize>>),
}

#[derive(Default)]
pub struct Params {
    list: Vec<Param>,
    /// All texts in one piece, since a large commit has thousands.
    texts: String,
}

impl Params {
    pub fn push(&mut self, value: impl Bind) {
        value.bind(self);
    }

    /// Adds an optional filter's value and gives its condition, which an index can serve.
    pub fn equal_if_any(&mut self, column: &str, value: Option<&str>) -> String {
        let Some(value) = value else { return "1 = 1".into() };
        self.push(value);
        format!("{column} = ?")
    }

    pub(super) fn for_sqlite(&self) -> impl rusqlite::Params {
        rusqlite::params_from_iter(self.list.iter().map(|param| {
            ToSqlOutput::Borrowed(match param {
                Param::Integer(integer) => integer.map_or(ValueRef::Null, ValueRef::Integer),
                Param::Text(span) => self.text(span).into(),
            })
        }))
    }

    pub(super) fn for_server(&self) -> AnyArguments {
        let mut arguments = AnyArguments::default();
        for param in &self.list {
            let added = match param {
                Param::Integer(integer) => arguments.add(integer),
                Param::Text(span) => arguments.add(self.text(span)),
            };
            added.expect("integers and text always encode");
        }
        arguments
    }

    fn text(&self, span: &Option<Range<usize>>) -> Option<&str> {
        span.clone().map(|span| &self.texts[span])
    }
}

/// `?,?,?`, for a list that is not empty.
pub fn question_marks(count: usize) -> String {
    let mut marks = "?,".repeat(count);
    marks.pop();
    marks
}

macro_rules! params {
    () => { $crate::ledger::Params::default() };
    ($($value:expr),+ $(,)?) => {{
        let mut params = $crate::ledger::Params::default();
        $(params.push($value);)+
        params
    }};
}
pub(crate) use params;

/// A column's value, or a tuple of them.
pub trait Bind {
    fn bind(self, params: &mut Params);
}

impl Bind for Option<i64> {
    fn bind(self, params: &mut Params) {
        params.list.push(Param::Integer(self));
    }
}

impl Bind for Option<&str> {
    fn bind(self, params: &mut Params) {
        let start = params.texts.len();
        params.texts.push_str(self.unwrap_or_default());
        params.list.push(Param::Text(self.map(|_| start..params.texts.len())));
    }
}

macro_rules! bind_as {
    ($($kind:ty: $value:ident => $plain:expr),+) => {$(
        impl Bind for $kind {
            fn bind(self, params: &mut Params) {
                let $value = self;
                Some($plain).bind(params);
            }
        }
    )+};
}
bind_as!(i64: n => n, &i64: n => *n, u32: n => i64::from(n));
bind_as!(&str: text => text, &String: text => text.as_str(), String: text => text.as_str());

impl Bind for () {
    fn bind(self, _: &mut Params) {}
}

macro_rules! bind_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[expect(non_snake_case, reason = "each value is named after its type")]
        impl<$first: Bind, $($rest: Bind),*> Bind for ($first, $($rest),*) {
            fn bind(self, params: &mut Params) {
                let ($first, $($rest),*) = self;
                $first.bind(params);
                $($rest.bind(params);)*
            }
        }
        bind_tuples!($($rest)*);
    };
}
bind_tuples!(A B C D E F G H I J K L M);

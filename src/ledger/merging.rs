use super::{NEWEST_FIRST, Params, Session, params::Bind, question_marks};
use crate::protocol::{Cursor, Limit, Result};

impl Session {
    /// A page of the rows that match any of `filters`, which exclude each other and each take `values`.
    /// For an `OR`, a database would sort all that match; here an index gives each filter's newest.
    /// Returns the filter that reads the page.
    pub async fn newest_of_any(
        &mut self,
        table: &str,
        filters: &[String],
        values: impl Bind + Copy,
        after: Option<&Cursor>,
        limit: Limit,
    ) -> Result<(String, Params)> {
        const ORDER: &str = "ORDER BY created_at_ms DESC, id DESC";
        let (mut parts, mut params) = (Vec::new(), Params::default());
        for filter in filters {
            parts.push(format!("SELECT * FROM (SELECT id, created_at_ms FROM {table} WHERE {filter} AND {NEWEST_FIRST}) newest"));
            values.bind(&mut params);
            params = params.newest_first(after, limit)?;
        }
        let sql = format!("SELECT id FROM ({}) merged {ORDER} LIMIT ?", parts.join(" UNION ALL "));
        params.push(limit.to_fetch() as i64);
        let mut ids: Vec<(String,)> = self.all(&sql, params).await?;
        // So that there is one statement to prepare, and no empty list.
        ids.resize(limit.to_fetch(), Default::default());
        let mut params = Params::default();
        ids.iter().for_each(|(id,)| params.push(id));
        Ok((format!("id IN ({}) {ORDER}", question_marks(ids.len())), params))
    }
}

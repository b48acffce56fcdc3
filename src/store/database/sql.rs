//! Running statements and reading rows.

use anyhow::Result;
use rusqlite::{Connection, Params, Row, Transaction};

pub(crate) fn run(transaction: &Transaction<'_>, query: &str, values: impl Params) -> Result<()> {
    Ok(transaction.prepare_cached(query)?.execute(values).map(drop)?)
}

pub(crate) fn all<T, All: FromIterator<T>>(
    connection: &Connection,
    query: &str,
    read: impl FnMut(&Row<'_>) -> Result<T>,
) -> Result<All> {
    connection.prepare(query)?.query_and_then([], read)?.collect()
}

/// Returns what can be read of a table, with an error for each row or stretch of rows that cannot. After a
/// damaged page, the rest is read from the other end, by `key`.
pub(crate) fn each_row<T>(
    connection: &Connection,
    query: &str,
    key: &str,
    read: impl Fn(&Row<'_>) -> Result<T>,
) -> Result<Vec<Result<T>>> {
    let mut found = Vec::new();
    for order in [String::new(), format!(" ORDER BY {} DESC", key.replace(',', " DESC,"))] {
        let mut statement = connection.prepare(&format!("{query}{order}"))?;
        let mut rows = statement.query([])?;
        match loop {
            match rows.next() {
                Ok(Some(row)) => found.push(read(row)),
                end => break end.err(),
            }
        } {
            Some(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) => {
                found.push(Err(anyhow::anyhow!("a part of its list is lost")))
            }
            Some(error) => return Err(error.into()),
            None => break,
        }
    }
    Ok(found)
}

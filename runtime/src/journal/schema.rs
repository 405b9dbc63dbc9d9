//! The journal's tables, and how an older store is brought up to date.

use super::JournalError;
use super::store::{Connection, Result, Statement};

/// Step `n` leads from version `n` to the next. A step that has been released is never changed.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE facade_schema (version BIGINT NOT NULL);
    INSERT INTO facade_schema VALUES (0);
    CREATE TABLE facade_journal (
        id TEXT PRIMARY KEY,
        lease BIGINT NOT NULL,
        held_until BIGINT NOT NULL,
        expires_at BIGINT,
        entry TEXT NOT NULL
    );
    CREATE INDEX facade_journal_expiry ON facade_journal (expires_at)"];

/// Makes a new connection ready for use.
pub(super) async fn prepare(connection: &mut dyn Connection) -> Result<()> {
    migrate(connection, MIGRATIONS).await?;
    connection.script(connection.dialect().set_up).await
}

async fn migrate(connection: &mut dyn Connection, migrations: &[&str]) -> Result<()> {
    if missing(connection, migrations).await?.is_empty() {
        return Ok(());
    }
    connection.script(connection.dialect().begin_alone).await?;
    // Another process may have gone first.
    for step in missing(connection, migrations).await? {
        connection.script(step).await?;
    }
    connection.script(&format!("UPDATE facade_schema SET version = {}; COMMIT", migrations.len())).await
}

async fn missing<'a>(connection: &mut dyn Connection, migrations: &'a [&'a str]) -> Result<&'a [&'a str]> {
    let has_schema = connection.dialect().has_schema;
    if number(connection, has_schema).await? == 0 {
        return Ok(migrations);
    }
    let version = number(connection, "SELECT max(version) FROM facade_schema").await?;
    usize::try_from(version).ok().and_then(|done| migrations.get(done..)).ok_or_else(|| {
        let known = migrations.len();
        JournalError::new(format_args!(
            "its schema has version {version}, newer than {known}. Upgrade Facade to use it"
        ))
    })
}

async fn number(connection: &mut dyn Connection, sql: &'static str) -> Result<i64> {
    let output = connection.run(&[&Statement::new(sql, [])], false).await?.pop().unwrap_or_default();
    output.first_integer().ok_or_else(|| JournalError::new("the table facade_schema holds no version"))
}

#[cfg(all(test, feature = "sqlite"))]
mod tests {
    use super::super::sqlite::File;
    use super::*;

    #[tokio::test]
    async fn an_upgrade_keeps_the_rows_and_happens_whole_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let open = || File::from(folder.path().join("journal.db")).open().unwrap();
        let upgrade = async |steps: &[&str]| migrate(&mut open(), &[MIGRATIONS, steps].concat()).await;
        upgrade(&[]).await.unwrap();
        open().script("INSERT INTO facade_journal VALUES ('a', 7, 0, NULL, '{}')").await.unwrap();

        let step = "UPDATE facade_journal SET lease = lease + 1";
        upgrade(&[step, "not SQL"]).await.unwrap_err();
        upgrade(&[step]).await.unwrap();
        upgrade(&[step]).await.unwrap();
        assert_eq!(number(&mut open(), "SELECT lease FROM facade_journal").await.unwrap(), 8);
        assert!(upgrade(&[]).await.unwrap_err().to_string().contains("version 2, newer than 1"));
    }
}

//! The journal in PostgreSQL, which replicas on many machines can share.

use std::collections::HashMap;
use std::error::Error as _;
use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt as _;
use futures_util::future::maybe_done;
use percent_encoding::percent_decode_str;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::JournalError;
use super::store::{Cell, Connection, Dialect, Output, Result, Statement};
use crate::upstream::Trust;
use crate::{BoxFuture, Env};

const DIALECT: Dialect = Dialect {
    has_schema: "SELECT count(*) FROM pg_class WHERE relname = 'facade_schema' AND pg_table_is_visible(oid)",
    begin_alone: "BEGIN; SELECT pg_advisory_xact_lock(hashtext('facade_schema'))",
    // The timeouts keep a replica that stalls in mid-commit from holding up the others.
    set_up: "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
        SET default_transaction_isolation = 'read committed';
        SET lock_timeout = '2s';
        SET idle_in_transaction_session_timeout = '2s'",
};

const NOW: &str = "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct Address {
    config: Config,
    trust: Option<Arc<Trust>>,
}

impl Address {
    /// Reads a URL from after its `://`. Where TLS is used, the certificate and its name are always checked.
    pub fn parse(url: &str, env: &Env) -> Result<Self> {
        // tokio-postgres refuses `sslrootcert` and the `verify` modes, so these are taken out first.
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut root, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", "system")) => {}
                Some(("sslrootcert", path)) => {
                    root = Some(PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy()))
                }
                _ => others.push(pair),
            }
        }
        let mut config: Config = format!("postgres://{base}?{}", others.join("&")).parse()?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(JournalError::new("name a host, as in postgres://facade@localhost/facade"));
        }
        let mode = match mode {
            None if root.is_none() && stays_on_this_machine(&config) => SslMode::Disable,
            Some("disable") => SslMode::Disable,
            Some("allow" | "prefer") => SslMode::Prefer,
            None | Some("require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some(_) => return Err(JournalError::new("sslmode is one of disable, prefer, require and verify-full")),
        };
        config.ssl_mode(mode);
        if let (None, Some(password)) = (config.get_password(), env.variable("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("facade");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        let trust = match root {
            Some(root) => Trust::system(env).with_roots(&root).map_err(JournalError::new)?,
            None => Trust::system(env),
        };
        Ok(Self { config, trust: (mode != SslMode::Disable).then(|| Arc::new(trust)) })
    }

    pub async fn connect(&self) -> Result<Postgres> {
        let (client, traffic) = match &self.trust {
            None => self.config.connect(NoTls).await.map(|(client, traffic)| (client, traffic.boxed()))?,
            Some(trust) => match self.config.connect(connector(trust).await?).await {
                Ok((client, traffic)) => (client, traffic.boxed()),
                Err(error) if error.to_string().contains("TLS") => {
                    let advice = "name its CA in sslrootcert, or go without TLS by sslmode=disable";
                    return Err(JournalError::new(format_args!("{} ({advice})", JournalError::from(error))));
                }
                Err(error) => return Err(error.into()),
            },
        };
        Ok(Postgres { client, prepared: HashMap::new(), traffic: tokio::spawn(traffic).abort_handle() })
    }
}

async fn connector(trust: &Trust) -> Result<MakeRustlsConnect> {
    Ok(MakeRustlsConnect::new(Arc::unwrap_or_clone(trust.config().await.map_err(JournalError::new)?)))
}

fn stays_on_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name,
            _ => "",
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        write!(f, "postgres://{host}:{port}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

pub(super) struct Postgres {
    client: Client,
    prepared: HashMap<&'static str, tokio_postgres::Statement>,
    traffic: tokio::task::AbortHandle,
}

impl Drop for Postgres {
    /// Left alone, the connection would stay open for answers that may never come.
    fn drop(&mut self) {
        self.traffic.abort();
    }
}

impl Postgres {
    async fn run_all(&mut self, statements: &[&Statement], commit: bool) -> Result<Vec<Output>> {
        for Statement { sql, .. } in statements {
            if !self.prepared.contains_key(sql) {
                self.prepared.insert(sql, self.client.prepare(&sql.replace(":now", NOW)).await?);
            }
        }
        let this = &*self;
        let bracket =
            |sql| commit.then(|| async move { Ok(this.client.batch_execute(sql).await.map(|()| None)?) }.boxed());
        let inside = statements.iter().map(|statement| async move { this.run_one(statement).await.map(Some) }.boxed());
        let mut steps: Vec<_> =
            bracket("BEGIN").into_iter().chain(inside).chain(bracket("COMMIT")).map(maybe_done).collect();
        // A request is sent when it is first polled. So all go out in order, in one round trip.
        for step in &mut steps {
            let _ = futures_util::poll!(step);
        }
        let mut outputs = Vec::with_capacity(statements.len());
        for mut step in steps {
            (&mut step).await;
            outputs.extend(std::pin::Pin::new(&mut step).take_output().transpose()?.flatten());
        }
        Ok(outputs)
    }

    async fn run_one(&self, statement: &Statement) -> Result<Output> {
        let prepared = &self.prepared[statement.sql];
        let params: Vec<_> = statement.params.iter().map(parameter).collect();
        if prepared.columns().is_empty() {
            return Ok(Output { rows: Vec::new(), changed: self.client.execute(prepared, &params).await? });
        }
        let rows = self.client.query(prepared, &params).await?;
        Ok(Output { rows: rows.iter().map(cells).collect::<Result<_>>()?, changed: 0 })
    }
}

fn parameter(cell: &Cell) -> &(dyn ToSql + Sync) {
    match cell {
        Cell::Text(text) => text,
        Cell::Integer(number) => number,
    }
}

fn cells(row: &tokio_postgres::Row) -> Result<Vec<Cell>> {
    let cell = |(at, column): (usize, &tokio_postgres::Column)| match *column.type_() {
        Type::TEXT => Ok(Cell::Text(row.try_get(at)?)),
        _ => Ok(Cell::Integer(row.try_get(at)?)),
    };
    row.columns().iter().enumerate().map(cell).collect()
}

impl Connection for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn script<'a>(&'a mut self, sql: &'a str) -> BoxFuture<'a, Result<()>> {
        async move { Ok(self.client.batch_execute(sql).await?) }.boxed()
    }

    fn run<'a>(&'a mut self, statements: &'a [&'a Statement], commit: bool) -> BoxFuture<'a, Result<Vec<Output>>> {
        self.run_all(statements, commit).boxed()
    }
}

impl From<tokio_postgres::Error> for JournalError {
    fn from(error: tokio_postgres::Error) -> Self {
        match (error.as_db_error(), error.source()) {
            // The rest of a database's error may quote a row.
            (Some(refusal), _) => Self::new(refusal.message()),
            (None, Some(source)) => Self::new(format_args!("{error}: {source}")),
            (None, None) => Self::new(error),
        }
    }
}

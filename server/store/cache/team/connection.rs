//! One connection to a MySQL-protocol server, made again when it drops.

use std::net::IpAddr;
use std::time::Duration;

use mysql_async::prelude::{FromRow, Queryable};
use mysql_async::{Conn, Opts, OptsBuilder, Row, SslOpts, Value};
use tokio::sync::Mutex;

use crate::config::Settings;
use crate::error::{Error, Result, root_cause};

/// An idle SingleStore workspace takes up to 5 s to wake.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const QUERY_TIMEOUT: Duration = Duration::from_secs(20);
const ATTEMPTS: usize = 3;

const ACCESS_DENIED: [u16; 3] = [1044, 1045, 1142];
const NO_SUCH_DATABASE: u16 = 1049;
const NO_SUCH_TABLE: u16 = 1146;
/// Shutting down, a deadlock, a killed query, and a connection that was idle for too long.
const PASSING: [u16; 4] = [1053, 1213, 1317, 4031];

pub struct Server {
    options: Opts,
    connection: Mutex<Option<Conn>>,
}

#[derive(Default)]
pub struct Reply {
    rows: Vec<Row>,
    pub affected: usize,
    missing_table: Option<Error>,
}

enum Fault {
    Silent,
    Driver(mysql_async::Error),
}

/// Statements travel as text, because SingleStore's prepared statements are not known to work with the driver.
pub fn literal(value: impl Into<Value>) -> String {
    value.into().as_sql(false)
}

impl Server {
    pub fn new(settings: &Settings) -> Self {
        let authorities = settings.singlestore_ca_file.iter().map(|file| file.clone().into()).collect();
        let options = OptsBuilder::default()
            .ip_or_hostname(&settings.singlestore_host)
            .tcp_port(settings.singlestore_port)
            .user(Some(&settings.singlestore_user))
            .pass(settings.singlestore_password.as_ref())
            .db_name(Some(&settings.singlestore_database))
            .ssl_opts(settings.singlestore_tls.then(|| SslOpts::default().with_root_certs(authorities)))
            .prefer_socket(false)
            // `literal` is right only in this character set, and with backslash escapes on.
            .init(vec!["SET NAMES utf8mb4", "SET SESSION sql_mode = 'STRICT_ALL_TABLES'"]);
        Self { options: options.into(), connection: Mutex::new(None) }
    }

    pub fn location(&self) -> String {
        let options = &self.options;
        format!(
            "{}:{}/{}",
            options.ip_or_hostname(),
            options.tcp_port(),
            options.db_name().unwrap_or_default()
        )
    }

    pub async fn rows<T: FromRow>(&self, sql: &str) -> Result<Vec<T>> {
        self.decode(self.execute(sql).await?)
    }

    /// Like [`Server::rows`], but a table that does not exist has none.
    pub async fn rows_if_any<T: FromRow>(&self, sql: &str) -> Result<Vec<T>> {
        self.decode(self.send(sql).await?)
    }

    /// `sql` must be safe to send twice.
    pub async fn execute(&self, sql: &str) -> Result<Reply> {
        let mut reply = self.send(sql).await?;
        reply.missing_table.take().map_or(Ok(reply), Err)
    }

    pub fn failed(&self, reason: &str) -> Error {
        Error::unavailable(format!("Cannot use the team's plan cache at {}: {reason}", self.location()))
    }

    async fn send(&self, sql: &str) -> Result<Reply> {
        let mut slot = self.connection.lock().await;
        let mut attempt = 1;
        loop {
            // Out of its slot, so that a cancelled query leaves no half-read reply for the next.
            let mut connection = match slot.take() {
                Some(connection) => connection,
                None => within(CONNECT_TIMEOUT, Conn::new(self.options.clone()))
                    .await
                    .map_err(|f| self.explain(&f))?,
            };
            match within(QUERY_TIMEOUT, connection.query(sql)).await {
                Ok(rows) => {
                    let affected = connection.affected_rows() as usize;
                    *slot = Some(connection);
                    return Ok(Reply { rows, affected, missing_table: None });
                }
                Err(fault) if fault.code() == Some(NO_SUCH_TABLE) => {
                    *slot = Some(connection);
                    return Ok(Reply { missing_table: Some(self.explain(&fault)), ..Reply::default() });
                }
                Err(fault) if fault.is_passing() && attempt < ATTEMPTS => attempt += 1,
                Err(fault) => return Err(self.explain(&fault)),
            }
        }
    }

    fn decode<T: FromRow>(&self, reply: Reply) -> Result<Vec<T>> {
        let rows = reply.rows.into_iter().map(T::from_row_opt).collect::<Result<_, _>>();
        rows.map_err(|_| {
            self.failed("its mdstep_ tables have other columns. Set SINGLESTORE_DATABASE to another.")
        })
    }

    fn explain(&self, fault: &Fault) -> Error {
        let cause = match fault {
            Fault::Silent => "it did not answer in time".to_owned(),
            Fault::Driver(error) => root_cause(error),
        };
        let says = |words: &[&str]| words.iter().any(|word| cause.to_lowercase().contains(word));
        // SingleStore's own recipe gives a certificate with no names, which an older OpenSSL also marks as version 1.
        if says(&["not valid for any names", "unsupportedcertversion"]) {
            return self.failed(&format!(
                "its certificate has no subject alternative name, so it cannot prove which host it belongs to. Have \
                 it signed again with subjectAltName={}; docs/cache.md has the command.",
                self.alternative_name()
            ));
        }
        let remedy = match fault.code() {
            Some(code) if ACCESS_DENIED.contains(&code) => {
                "Check SINGLESTORE_USER, its grants and SINGLESTORE_PASSWORD."
            }
            Some(NO_SUCH_DATABASE) => "Create the database, or correct SINGLESTORE_DATABASE.",
            Some(_) => "Check that PLAN_CACHE_BACKEND names this kind of server: singlestore or mysql.",
            None if says(&["not valid for name"]) => {
                "Set SINGLESTORE_HOST to a name that its certificate lists."
            }
            None if says(&["certificate expired"]) => "Have it renewed, or check this machine's clock.",
            None if says(&["certificate", "tls", "ssl"]) => {
                "Name its certificate authority in SINGLESTORE_CA_FILE, or set SINGLESTORE_TLS=0."
            }
            None => "Check that it is up, and SINGLESTORE_HOST, SINGLESTORE_PORT and SINGLESTORE_CA_FILE.",
        };
        self.failed(&format!("{}. {remedy}", cause.trim_end_matches('.')))
    }

    /// The server's host, as OpenSSL spells it in a certificate.
    fn alternative_name(&self) -> String {
        let host = self.options.ip_or_hostname();
        format!("{}:{host}", if host.parse::<IpAddr>().is_ok() { "IP" } else { "DNS" })
    }
}

impl Fault {
    fn code(&self) -> Option<u16> {
        if let Self::Driver(mysql_async::Error::Server(error)) = self { Some(error.code) } else { None }
    }

    fn is_passing(&self) -> bool {
        matches!(self, Self::Driver(_)) && self.code().is_none_or(|code| PASSING.contains(&code))
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = mysql_async::Result<T>>) -> Result<T, Fault> {
    tokio::time::timeout(limit, work).await.map_err(|_| Fault::Silent)?.map_err(Fault::Driver)
}

//! The team's cache on a real server. `.ci/suites/mysql` starts MySQL and sets the variables.
//!
//! With `PLAN_CACHE_BACKEND=singlestore`, the `contract` tests run on that server. They drop mdstep's tables.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
pub mod support;

#[path = "../memory/contract.rs"]
mod contract;
mod faults;

use mdstep::config::{CacheBackend, Settings, Sources};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, OptsBuilder, SslOpts};
use support::Workspace;
use tokio::sync::{Mutex, MutexGuard};

/// There is one database, so the tests take turns.
static TURN: Mutex<()> = Mutex::const_new(());

/// An empty cache.
pub struct Store {
    pub settings: Settings,
    _turn: MutexGuard<'static, ()>,
}

impl Store {
    pub async fn empty() -> Self {
        // Only the environment may name the server: a developer's own files could name their team's.
        let named =
            variables().filter(|(name, _)| name == "PLAN_CACHE_BACKEND" || name == "SINGLESTORE_DATABASE");
        assert_eq!(
            named.count(),
            2,
            "run .ci/suites/mysql, or set PLAN_CACHE_BACKEND and SINGLESTORE_DATABASE"
        );
        let settings =
            Settings::load(&Sources { editor: variables().collect(), ..Sources::default() }).unwrap();
        assert_ne!(settings.plan_cache_backend, CacheBackend::Sqlite);
        let store = Self { settings, _turn: TURN.lock().await };
        store.sql("DROP TABLE IF EXISTS mdstep_plans").await;
        store.sql("DROP TABLE IF EXISTS mdstep_schema").await;
        store
    }

    pub fn workspace(&self) -> Workspace {
        variables().fold(Workspace::default(), |workspace, (name, value)| workspace.env(&name, value))
    }

    pub async fn set_version(&self, version: u32) {
        self.sql("DELETE FROM mdstep_schema").await;
        self.sql(&format!("INSERT INTO mdstep_schema VALUES ({version})")).await;
    }

    pub async fn sql(&self, statement: &str) -> Vec<u64> {
        let mut connection = self.connect().await;
        let rows = connection.query(statement).await.unwrap();
        connection.disconnect().await.unwrap();
        rows
    }

    pub async fn connect(&self) -> Conn {
        let settings = &self.settings;
        let authorities = settings.singlestore_ca_file.iter().map(|file| file.clone().into()).collect();
        let options = OptsBuilder::default()
            .ip_or_hostname(&settings.singlestore_host)
            .tcp_port(settings.singlestore_port)
            .user(Some(&settings.singlestore_user))
            .pass(settings.singlestore_password.as_ref())
            .db_name(Some(&settings.singlestore_database))
            .ssl_opts(settings.singlestore_tls.then(|| SslOpts::default().with_root_certs(authorities)))
            .prefer_socket(false);
        Conn::new(options).await.unwrap()
    }
}

fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars().filter(|(name, _)| name == "PLAN_CACHE_BACKEND" || name.starts_with("SINGLESTORE_"))
}

//! A team's server that is down, drops the connection or turns the user away.

use std::net::TcpListener;

use mdstep::store::cache::PlanCache;
use mysql_async::prelude::Queryable;

use crate::Store;
use crate::contract::add;
use crate::support::Workspace;
use crate::support::provider::{self, Provider};

#[track_caller]
fn runs_without_the_cache(workspace: Workspace, reason: &str) {
    let provider = Provider::replying([provider::plan(&["echo ran"])]);
    let output = provider.connect(workspace).mdstep(&["Say hello", "--yes"]);
    let output =
        output.exits(0).prints("ran\n").says("warning: Cannot use the team's plan cache").says(reason);
    assert!(!output.stderr.contains("not-the-password"), "{output:?}");
}

fn at(store: &Store, listener: &TcpListener) -> Workspace {
    let port = listener.local_addr().unwrap().port().to_string();
    store.workspace().env("SINGLESTORE_HOST", "127.0.0.1").env("SINGLESTORE_PORT", port)
}

#[tokio::test]
async fn a_colleague_gets_the_plan_with_no_model_and_cannot_clear_it_by_accident() {
    let store = Store::empty().await;
    let provider = Provider::replying([provider::plan(&["echo shared"])]);
    provider.connect(store.workspace()).mdstep(&["Say hello", "--yes"]).exits(0);
    let colleague = store.workspace();
    colleague.mdstep(&["say HELLO", "--yes"]).exits(0).prints("shared\n").says("last run succeeded");
    colleague.mdstep(&["cache", "clear"]).exits(2).says("--yes");
    colleague.mdstep(&["cache", "clear", "--yes"]).exits(0).prints("Removed 1 plan.\n");
}

#[tokio::test]
async fn a_server_that_is_down_silent_or_hangs_up_costs_a_warning() {
    let store = Store::empty().await;
    let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
    let down = at(&store, &listen());
    down.mdstep(&["cache", "list"]).exits(4).says("SINGLESTORE_HOST");
    runs_without_the_cache(down, "refused");

    let silent = listen();
    runs_without_the_cache(at(&store, &silent), "did not answer in time");

    let rude = listen();
    let workspace = at(&store, &rude);
    std::thread::spawn(move || rude.incoming().for_each(drop));
    runs_without_the_cache(workspace, "Check that it is up");
}

#[tokio::test]
async fn a_dropped_connection_is_made_again() {
    let store = Store::empty().await;
    let cache = PlanCache::open(&store.settings).await.unwrap();
    add(&cache, "Before the drop").await;
    let ours = "SELECT id FROM information_schema.processlist WHERE command = 'Sleep' AND db = DATABASE()";
    let connections = store.sql(ours).await;
    assert_eq!(connections.len(), 1);
    store.sql(&format!("KILL {}", connections[0])).await;
    add(&cache, "After the drop").await;
    assert_eq!(cache.count().await.unwrap(), 2);
}

#[tokio::test]
async fn each_refusal_names_its_remedy() {
    let store = Store::empty().await;
    let with = |name, value| store.workspace().env(name, value);
    runs_without_the_cache(with("SINGLESTORE_PASSWORD", "not-the-password"), "SINGLESTORE_PASSWORD");
    runs_without_the_cache(with("SINGLESTORE_DATABASE", "mdstep_absent"), "Create the database");
    runs_without_the_cache(with("PLAN_CACHE_BACKEND", "singlestore"), "PLAN_CACHE_BACKEND");
}

#[tokio::test]
async fn tls_is_on_and_verified_unless_it_is_turned_off() {
    let store = Store::empty().await;
    let without_authority = || store.workspace().env("SINGLESTORE_CA_FILE", "");
    runs_without_the_cache(without_authority(), "certificate authority");
    without_authority().env("SINGLESTORE_TLS", "0").mdstep(&["cache", "list"]).exits(0);
}

#[tokio::test]
async fn a_certificate_that_does_not_name_the_host_gets_the_remedy_that_works() {
    let store = Store::empty().await;
    // Made first, since no new connection would get through to put the good certificate back.
    let mut administrator = store.connect().await;
    let mut list_with = async |certificate: &str| {
        let file = store.settings.singlestore_ca_file.as_ref().unwrap().with_file_name(certificate);
        administrator.query_drop(format!("SET GLOBAL ssl_cert = '{}'", file.display())).await.unwrap();
        administrator.query_drop("ALTER INSTANCE RELOAD TLS").await.unwrap();
        store.workspace().mdstep(&["cache", "list"])
    };
    let nameless = [list_with("recipe.pem").await, list_with("nameless.pem").await];
    let elsewhere = list_with("elsewhere.pem").await;
    list_with("mended.pem").await.exits(0);
    for output in nameless {
        output.exits(4).says("no subject alternative name").says("subjectAltName=IP:127.0.0.1");
    }
    elsewhere.exits(4).says("db.example.com").says("Set SINGLESTORE_HOST");
}

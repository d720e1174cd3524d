//! What can happen to the cache's file.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use mdstep::config::Settings;
use mdstep::store::cache::{Embedding, PlanCache, keep_clean};

use crate::contract::add;
use crate::support::provider::{self, Provider};
use crate::support::{Workspace, wait_until};
use crate::{Store, cached, data_dir, planned, planner_shell_database};

fn moved_aside(workspace: &Workspace) -> Vec<Vec<u8>> {
    let files = std::fs::read_dir(data_dir(workspace)).unwrap().map(|file| file.unwrap().path());
    let is_aside = |name: &str| name.contains(".damaged-") && name.ends_with(|c: char| c.is_ascii_digit());
    files.filter(|file| is_aside(file.to_str().unwrap())).map(|file| std::fs::read(file).unwrap()).collect()
}

#[test]
fn a_damaged_file_is_moved_aside_and_rebuilt() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[..64].fill(b'x'), |bytes| bytes.truncate(9000), |bytes| bytes[8192..].fill(0xff)];
    for damage in damages {
        let (provider, workspace) = planned(&[("Say hello", "echo old")]);
        let path = data_dir(&workspace).join("plans.db");
        let mut bytes = std::fs::read(&path).unwrap();
        damage(&mut bytes);
        std::fs::write(&path, &bytes).unwrap();
        provider.reply(provider::plan(&["echo new"]));
        workspace.mdstep(&["Say hello", "--yes"]).exits(0).prints("new\n").says("plans.db.damaged-");
        assert!(moved_aside(&workspace) == [bytes]);
        assert_eq!(cached(&workspace, "task"), ["Say hello"]);
    }
}

#[test]
fn eight_processes_that_meet_the_damage_move_it_once() {
    let workspace = Workspace::default();
    workspace.write(data_dir(&workspace).join("plans.db"), "not a database, and long enough to tell");
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| workspace.mdstep(&["cache", "list"]).exits(0))))
    });
    assert_eq!(moved_aside(&workspace).len(), 1);
}

#[test]
fn a_cache_that_cannot_be_used_costs_a_warning_and_stays_as_it_is() {
    let cases = [
        ("newer.db", "a newer mdstep"),
        (".plan_cache.db", "cache import"),
        ("file/x.db", "PLAN_CACHE_DB_PATH"),
        (".", "not a regular file"),
    ];
    for (path, reason) in cases {
        let provider = Provider::replying([provider::plan(&["echo ran"])]);
        let workspace = provider.workspace().env("PLAN_CACHE_DB_PATH", path);
        workspace.write("file", "");
        planner_shell_database(&workspace, &[]);
        rusqlite::Connection::open(workspace.path("newer.db"))
            .unwrap()
            .pragma_update(None, "user_version", 2)
            .unwrap();
        let before = std::fs::read(workspace.path(path)).ok();
        workspace.mdstep(&["Say hello", "--yes"]).exits(0).prints("ran\n").says("warning").says(reason);
        workspace.mdstep(&["cache", "clear"]).exits(4).says(reason);
        assert_eq!(std::fs::read(workspace.path(path)).ok(), before);
    }
}

#[test]
fn a_kill_in_mid_write_leaves_only_whole_plans() {
    let workspace = Workspace::default();
    let plan = format!("# Title\n## 1. Step\necho {}\n", "x".repeat(2000));
    let tasks: Vec<String> = (0..1500).map(|n| format!("Task {n}")).collect();
    planner_shell_database(&workspace, &tasks.iter().map(|task| (&**task, &*plan, None)).collect::<Vec<_>>());
    assert!(cached(&workspace, "task").is_empty());
    let database = rusqlite::Connection::open(data_dir(&workspace).join("plans.db")).unwrap();
    let count = |table: &str| -> u32 {
        database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    };
    for _ in 0..3 {
        let before = count("plans");
        let mut import = workspace.command(&["cache", "import"]).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the import to write", || count("plans") > before || count("plans") == 1500);
        import.kill().unwrap();
        import.wait().unwrap();
        assert_eq!(count("plans"), count("plan_terms"));
        assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
    }
    workspace.mdstep(&["cache", "import"]).exits(0);
    assert_eq!((count("plans"), moved_aside(&workspace).len()), (1500, 0));
}

#[test]
fn the_file_is_for_its_owner_only() {
    let (_provider, workspace) = planned(&[("Say hello", "true")]);
    let mode = |name| data_dir(&workspace).join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode("plans.db")), (0o700, 0o600));
}

#[tokio::test]
async fn the_score_is_the_documented_blend() {
    let store = Store::empty().await;
    let cache = PlanCache::open(&store.settings).await.unwrap();
    let embedding = |vector: [f32; 2]| Embedding { model: "m".into(), vector: vector.to_vec() };
    cache.set_embedding(&add(&cache, "Install nginx").await, embedding([0.6, 0.8])).await.unwrap();
    let score = async |embedding| cache.similar("install redis", embedding, None, 1).await.unwrap()[0].score;
    assert!((score(None).await - 0.5).abs() < 1e-9);
    assert!((score(Some(embedding([1.0, 0.0]))).await - (0.6 * 0.6 + 0.4 * 0.5)).abs() < 0.005);
}

#[tokio::test]
async fn cleaning_creates_no_cache_and_comes_round_again() {
    let store = Store::empty().await;
    let second = std::time::Duration::from_secs(1);
    let hasty = Settings { plan_cache_ttl_days: 0.0, cleanup_interval: second, ..store.settings.clone() };
    let watch = async {
        assert!(!store.path.exists());
        let cache = PlanCache::open(&store.settings).await.unwrap();
        add(&cache, "Install nginx").await;
        while cache.count().await.unwrap() > 0 {
            tokio::time::sleep(second / 20).await;
        }
    };
    tokio::select! {
        biased;
        () = keep_clean(&hasty) => unreachable!(),
        cleaned = tokio::time::timeout(second * 60, watch) => cleaned.unwrap(),
    }
}

#[tokio::test]
async fn a_word_that_most_plans_have_counts_only_when_no_other_does() {
    let store = Store::empty().await;
    let cache = PlanCache::open(&store.settings).await.unwrap();
    for number in 0..120 {
        add(&cache, &format!("Install tool{number}")).await;
    }
    let found = cache.similar("install tool7", None, None, 3).await.unwrap();
    assert_eq!(found.iter().map(|found| &*found.plan.task).collect::<Vec<_>>(), ["Install tool7"]);
    assert_eq!(cache.similar("install nginx", None, None, 3).await.unwrap().len(), 3);
}

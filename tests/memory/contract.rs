//! What every back end of the plan cache must do. The including suite supplies `Store`, an empty cache.

use mdstep::config::Settings;
use mdstep::store::cache::{CachedPlan, Embedding, PlanCache};

use super::Store;
use crate::support::provider::{self, Provider};

const OS: &str = "debian";

pub async fn add(cache: &PlanCache, task: &str) -> String {
    let plan = CachedPlan { markdown: "# Plan\n".to_owned(), ..CachedPlan::for_task(task, OS) };
    cache.put(&plan).await.unwrap();
    plan.key
}

async fn like(cache: &PlanCache, task: &str, embedding: Option<Embedding>) -> Vec<String> {
    let found = cache.similar(task, embedding, Some(OS), 3).await.unwrap();
    assert!(found.iter().all(|found| (0.0..=1.0).contains(&found.score)), "{found:?}");
    found.into_iter().map(|found| found.plan.task).collect()
}

fn embedding(model: &str, vector: &[f32]) -> Embedding {
    Embedding { model: model.to_owned(), vector: vector.to_vec() }
}

async fn empty() -> (Store, PlanCache) {
    let store = Store::empty().await;
    let cache = PlanCache::open(&store.settings).await.unwrap();
    (store, cache)
}

#[tokio::test]
async fn an_exact_hit_folds_case_spacing_and_width_but_not_the_system() {
    let (_store, cache) = empty().await;
    add(&cache, "Install Redis 7").await;
    let hit = async |task, os| cache.get(&CachedPlan::for_task(task, os).key).await.unwrap().is_some();
    assert!(hit(" install\tＲＥＤＩＳ\u{3000}７\n", OS).await);
    assert!(!hit("Install Redis 6", OS).await);
    assert!(!hit("Install Redis 7", "fedora").await);
    assert!(cache.similar("Install Redis", None, Some("fedora"), 3).await.unwrap().is_empty());
    assert_eq!(cache.similar("Install Redis", None, None, 3).await.unwrap().len(), 1);
}

#[tokio::test]
async fn text_stays_text() {
    let (_store, cache) = empty().await;
    let task = "it's \\'; DROP TABLE mdstep_plans; -- \"100%\" ? :name \0 🦀\\";
    let markdown = format!("# Títle 🦀\n\n{task}\r\n{}", "long ".repeat(40_000));
    let plan = CachedPlan { markdown: markdown.clone(), ..CachedPlan::for_task(task, "it's") };
    cache.put(&plan).await.unwrap();
    let back = cache.get(&plan.key).await.unwrap().unwrap();
    assert_eq!((&*back.task, &*back.title, back.markdown == markdown), (task, "Títle 🦀", true));
    assert_eq!(cache.similar(task, None, Some("it's"), 3).await.unwrap().len(), 1);
}

#[tokio::test]
async fn japanese_short_words_and_punctuation_are_found() {
    let (_store, cache) = empty().await;
    let tasks = [
        "Nginxをインストールして設定する",
        "Set up Go",
        "Configure docker-compose",
        "Upgrade node.js",
        "Back up the wiki",
    ];
    for task in tasks {
        add(&cache, task).await;
    }
    let queries = [
        ("nginx", 0),
        ("Nginxのインストール", 0),
        ("設定", 0),
        ("ｲﾝｽﾄｰﾙ", 0),
        ("go", 1),
        ("docker-compose", 2),
        ("configuring things", 2),
        ("\"node.js\" AND (NOT *) terms:x^2 -+", 3),
    ];
    for (query, best) in queries {
        assert_eq!(like(&cache, query, None).await, [tasks[best]], "{query}");
    }
    for query in ["", "?!", "restart the database"] {
        assert!(like(&cache, query, None).await.is_empty(), "{query}");
    }
}

#[tokio::test]
async fn meaning_and_text_both_count_and_models_never_mix() {
    let (store, cache) = empty().await;
    let plans = [
        ("Start a web server", [9.0, 1.0, 0.0]),
        ("Install nginx", [8.0, 3.0, 0.0]),
        ("Rotate keys", [0.0, 0.0, 1.0]),
    ];
    for (task, vector) in plans {
        cache.set_embedding(&add(&cache, task).await, embedding("a", &vector)).await.unwrap();
    }
    let near = |model| Some(embedding(model, &[1.0, 0.0, 0.0]));
    assert_eq!(like(&cache, "host pages", near("a")).await, ["Start a web server", "Install nginx"]);
    assert_eq!(like(&cache, "nginx", near("a")).await, ["Install nginx", "Start a web server"]);
    for other in [near("b"), Some(embedding("a", &[1.0, 0.0])), Some(embedding("a", &[f32::NAN; 3]))] {
        assert_eq!(like(&cache, "nginx", other).await, ["Install nginx"]);
    }
    assert_eq!(cache.similar("nginx", near("a"), None, 1).await.unwrap().len(), 1);
    let strict =
        PlanCache::open(&Settings { plan_cache_score_threshold: 0.8, ..store.settings.clone() }).await;
    assert_eq!(like(&strict.unwrap(), "nginx", near("a")).await, ["Install nginx"]);
}

#[tokio::test]
async fn a_plan_from_a_document_matches_only_its_content() {
    let (_store, cache) = empty().await;
    let plan = CachedPlan {
        markdown: "# Nginx\n".into(),
        ..CachedPlan::for_document("nginx.md", "Get nginx\n", OS)
    };
    cache.put(&plan).await.unwrap();
    cache.set_embedding(&plan.key, embedding("a", &[1.0])).await.unwrap();
    assert_eq!(CachedPlan::for_document("moved.md", "Get nginx\r\n", OS).key, plan.key);
    assert_ne!(CachedPlan::for_document("nginx.md", "Get NGINX\n", OS).key, plan.key);
    assert!(like(&cache, "nginx", Some(embedding("a", &[1.0]))).await.is_empty());
    cache.replace_text(&plan.key, "# Mine\n").await.unwrap();
    assert_eq!(cache.get(&plan.key).await.unwrap().unwrap().source.as_deref(), Some("nginx.md"));
}

#[tokio::test]
async fn an_edit_keeps_the_place_and_vector_and_forgets_the_last_run() {
    let (_store, cache) = empty().await;
    let older =
        CachedPlan { markdown: "# Draft\n".into(), created_at: 1, ..CachedPlan::for_task("First task", OS) };
    cache.put(&older).await.unwrap();
    cache.set_embedding(&older.key, embedding("a", &[1.0])).await.unwrap();
    add(&cache, "Second task").await;
    for succeeded in [true, false] {
        cache.record_run(&older.key, succeeded).await.unwrap();
        assert_eq!(cache.get(&older.key).await.unwrap().unwrap().last_run_succeeded, Some(succeeded));
    }
    cache.replace_text(&older.key, "\n## Polished\ntext").await.unwrap();
    let edited = &cache.list().await.unwrap()[1];
    assert_eq!((&*edited.task, &*edited.title, edited.last_run_succeeded), ("First task", "Polished", None));
    assert_eq!(like(&cache, "polished", None).await, ["First task"]);
    assert_eq!(like(&cache, "", Some(embedding("a", &[1.0]))).await, ["First task"]);
    assert!(like(&cache, "draft", None).await.is_empty());
    assert!(cache.replace_text("absent", "# Text").await.is_err());
}

#[tokio::test]
async fn expired_and_removed_plans_are_gone() {
    let (store, cache) = empty().await;
    let keys = [
        add(&cache, "Install one").await,
        add(&cache, "Install two").await,
        add(&cache, "Install six").await,
    ];
    cache.remove(&keys[0]).await.unwrap();
    assert_eq!((cache.remove_expired().await.unwrap(), cache.count().await.unwrap()), (0, 2));

    let hasty =
        PlanCache::open(&Settings { plan_cache_ttl_days: 0.0, ..store.settings.clone() }).await.unwrap();
    assert!(hasty.get(&keys[1]).await.unwrap().is_none() && hasty.list().await.unwrap().is_empty());
    assert!(like(&hasty, "install", None).await.is_empty());

    cache.replace_text(&keys[2], "# Mine\n").await.unwrap();
    let is_shared = store.settings.plan_cache_backend != mdstep::config::CacheBackend::Sqlite;
    assert_eq!(hasty.remove_expired().await.unwrap(), usize::from(!is_shared));
    assert_eq!(
        cache.get(&keys[1]).await.unwrap().is_some(),
        is_shared,
        "one member cannot expire a team's plan"
    );
    assert_eq!(hasty.get(&keys[2]).await.unwrap().unwrap().title, "Mine");
    assert_eq!((hasty.list().await.unwrap().len(), like(&hasty, "install", None).await.len()), (1, 1));
    cache.clear().await.unwrap();

    add(&cache, "Something else").await;
    assert!(like(&cache, "install", None).await.is_empty());
    assert_eq!((cache.clear().await.unwrap(), cache.count().await.unwrap()), (1, 0));
}

#[tokio::test]
async fn a_newer_schema_is_refused_untouched() {
    let (store, cache) = empty().await;
    add(&cache, "Install Redis").await;
    drop(cache);
    store.set_version(99).await;
    let error = PlanCache::open(&store.settings).await.err().unwrap();
    assert!(error.message.contains("a newer mdstep wrote it (schema version 99)"), "{error}");
    store.set_version(1).await;
    assert_eq!(PlanCache::open(&store.settings).await.unwrap().count().await.unwrap(), 1);
}

#[tokio::test]
async fn eight_processes_make_the_cache_and_write_at_once() {
    let store = Store::empty().await;
    let provider = Provider::replying([provider::plan(&["true"])].into_iter().cycle().take(24));
    let workspace = provider.connect(store.workspace());
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let workspace = &workspace;
            scope.spawn(move || {
                for task in
                    [format!("First of {writer}"), "The same task".into(), format!("Last of {writer}")]
                {
                    let output = workspace.mdstep(&["plan", &task]).exits(0);
                    assert!(!output.stderr.contains("warning"), "{output:?}");
                }
            });
        }
    });
    assert_eq!(PlanCache::open(&store.settings).await.unwrap().count().await.unwrap(), 17);
}

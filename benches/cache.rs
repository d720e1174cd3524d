//! Times the SQLite plan cache with 10,000 plans: `cargo bench --bench cache`.

use std::io::Write;
use std::time::{Duration, Instant};

use mdstep::config::Settings;
use mdstep::store::cache::{CachedPlan, Embedding, PlanCache};

const PLANS: usize = 10_000;
const DIMENSIONS: usize = 1536;
const FAMILY: &str = "debian";

const VERBS: [&str; 4] = ["Install", "Configure", "Upgrade", "Back up"];
const TOOLS: [&str; 10] =
    ["nginx", "redis", "postgres", "docker", "grafana", "kafka", "vault", "minio", "consul", "jenkins"];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let settings = Settings { data_dir: folder.path().to_owned(), ..Settings::default() };
    fill(&PlanCache::open(&settings).await?).await?;
    let size = folder.path().join("plans.db").metadata()?.len();
    writeln!(std::io::stdout(), "{PLANS} plans, {DIMENSIONS} dimensions, {} MB", size / 1_000_000)?;

    // The product opens the cache for each lookup, so that is timed too.
    measure("exact hit, opening the file", 1000, 1, async |n| {
        exact(&PlanCache::open(&settings).await?, n).await
    })
    .await?;
    measure("hybrid search, opening the file", 100, 50, async |n| {
        hybrid(&PlanCache::open(&settings).await?, n).await
    })
    .await?;
    let cache = PlanCache::open(&settings).await?;
    measure("exact hit", 1000, 1, async |n| exact(&cache, n).await).await?;
    measure("hybrid search", 100, 50, async |n| hybrid(&cache, n).await).await
}

async fn fill(cache: &PlanCache) -> Result<()> {
    for n in 0..PLANS {
        let steps =
            "## A step\n\nWhat it does, and why.\n\n```bash\necho 'a command of an ordinary length'\n```\n\n";
        let markdown = format!("# {}\n\n{}", task(n), steps.repeat(16));
        let plan = CachedPlan { markdown, ..CachedPlan::for_task(&task(n), FAMILY) };
        cache.put(&plan).await?;
        cache.set_embedding(&plan.key, embedding(n)).await?;
    }
    Ok(())
}

async fn exact(cache: &PlanCache, n: usize) -> Result<()> {
    let plan = cache.get(&CachedPlan::for_task(&task(n).to_uppercase(), FAMILY).key).await?;
    assert_eq!(plan.map(|plan| plan.task), Some(task(n)));
    Ok(())
}

/// Every plan has the word `server`, which is the worst case for the text half.
async fn hybrid(cache: &PlanCache, n: usize) -> Result<()> {
    let found = cache.similar(&format!("{} again", task(n)), Some(embedding(n)), Some(FAMILY), 3).await?;
    assert_eq!(found.first().map(|found| found.plan.task.clone()), Some(task(n)));
    Ok(())
}

async fn measure(
    name: &str,
    times: usize,
    target_ms: u64,
    work: impl AsyncFn(usize) -> Result<()>,
) -> Result<()> {
    let mut durations = Vec::new();
    for round in 0..times {
        let start = Instant::now();
        work(round * 7919 % PLANS).await?;
        durations.push(start.elapsed());
    }
    durations.sort();
    let (median, slow) = (durations[times / 2], durations[times * 95 / 100]);
    let verdict = if median < Duration::from_millis(target_ms) { "met" } else { "MISSED" };
    Ok(writeln!(
        std::io::stdout(),
        "{name:32} median {median:>9.2?}  95% {slow:>9.2?}  target {target_ms} ms: {verdict}"
    )?)
}

fn task(n: usize) -> String {
    format!("{} {} on the server named host{n}", VERBS[n % VERBS.len()], TOOLS[n / VERBS.len() % TOOLS.len()])
}

/// The same for the same seed.
fn embedding(seed: usize) -> Embedding {
    let mut state = seed as u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    Embedding { model: "bench".to_owned(), vector: (0..DIMENSIONS).map(|_| next()).collect() }
}

//! The reference page and the schema agree with the table. `UPDATE_GENERATED=1` rewrites them.

use std::path::Path;
use std::time::Duration;

use mdstep::config::{Settings, reference};

const MARKER: &str = "<!-- Generated from server/config/table.rs -->\n\n";

fn check(file: &str, fresh: impl Fn(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    let current = std::fs::read_to_string(&path).unwrap_or_default();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, fresh(&current)).unwrap();
    } else {
        assert!(current == fresh(&current), "{file} is stale; run the tests with UPDATE_GENERATED=1");
    }
}

#[test]
fn the_reference_is_fresh() {
    check("docs/settings.md", |page| {
        [page.split_once(MARKER).unwrap().0, MARKER, &reference::markdown()].concat()
    });
}

#[test]
fn the_schema_is_fresh() {
    check("config/settings.schema.json", |_| format!("{:#}\n", reference::schema()));
}

#[test]
fn the_promised_defaults_hold() {
    let s = Settings::default();
    assert_eq!(
        (s.max_output_bytes, s.max_consecutive_failures, s.max_searches_per_command),
        (10 << 20, 10, 10)
    );
    assert_eq!((s.plan_timeout, s.cleanup_interval), (Duration::from_secs(120), Duration::from_secs(3600)));
    assert_eq!((s.plan_cache_alpha, s.plan_cache_max_candidates, s.plan_cache_ttl_days), (0.6, 3, 30.0));
    assert_eq!((&*s.singlestore_host, s.singlestore_port, s.singlestore_tls), ("localhost", 3306, true));
    assert_eq!((&*s.singlestore_user, &*s.singlestore_database), ("agent", "inst_agent"));
}

//! Blends BM25 with cosine.

use std::collections::{BTreeSet, HashMap, HashSet};

use rusqlite::{Connection, Result};

use super::{COLUMNS, plan_of};
use crate::store::cache::Match;
use crate::store::cache::similarity::{Query, SHORTLIST, coverage, shortlist};

type Scores = HashMap<i64, f64>;

pub fn similar(db: &Connection, query: &Query) -> Result<Vec<Match>> {
    // In two parts, so that the index alone answers for all but the old plans that were edited.
    let sql = "SELECT id FROM plans WHERE updated_at > ?1 AND (?2 IS NULL OR os_family = ?2) UNION ALL
        SELECT id FROM plans WHERE updated_at <= ?1 AND updated_at > created_at AND (?2 IS NULL OR os_family = ?2)";
    let eligible: HashSet<i64> = db
        .prepare(sql)?
        .query_map((query.expired, &query.os_family), |row| row.get(0))?
        .collect::<Result<_>>()?;
    let (text, meaning) = (by_text(db, query, &eligible)?, by_meaning(db, query, &eligible)?);
    let best_text = text.values().copied().fold(f64::MIN_POSITIVE, f64::max);
    let best_of = |scores: &Scores| shortlist(scores.iter().map(|(&id, &score)| (id, score)));
    let ids: BTreeSet<i64> = best_of(&text).into_iter().chain(best_of(&meaning)).collect();

    let mut read = db.prepare(&format!("SELECT {COLUMNS} FROM plans WHERE id = ?"))?;
    let scored = ids.into_iter().map(|id| {
        let plan = read.query_row([id], plan_of)?;
        // BM25 has no scale. Against the best alone, one shared word could score 1 and pass any threshold.
        let text = text.get(&id).map_or(0.0, |bm25| bm25 / best_text * coverage(query, &plan));
        let score = meaning.get(&id).map_or(text, |cosine| query.alpha * cosine + (1.0 - query.alpha) * text);
        Ok(Match { plan, score })
    });
    scored.collect()
}

fn by_text(db: &Connection, query: &Query, eligible: &HashSet<i64>) -> Result<Scores> {
    let expression = telling_terms(db, &query.terms)?.join(" OR ");
    if expression.is_empty() {
        return Ok(Scores::new());
    }
    let mut statement =
        db.prepare("SELECT rowid, -bm25(plan_terms) FROM plan_terms WHERE plan_terms MATCH ?")?;
    let mut scores: Scores =
        statement.query_map([expression], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_>>()?;
    scores.retain(|id, _| eligible.contains(id));
    Ok(scores)
}

/// BM25 gives no weight to a term that half of all plans have, so scoring each of those plans is wasted time.
fn telling_terms(db: &Connection, terms: &[String]) -> Result<Vec<String>> {
    let plans: u32 = db.query_row("SELECT count(*) FROM plans", [], |row| row.get(0))?;
    let mut count = db.prepare("SELECT count(*) FROM plan_terms WHERE plan_terms MATCH ?")?;
    let (mut rare, mut common) = (Vec::new(), Vec::new());
    // Terms hold only letters and digits; the quotes keep `and` and `near` from being operators.
    for term in terms.iter().map(|term| format!("\"{term}\"")) {
        match count.query_row([&term], |row| row.get::<_, u32>(0))? {
            0 => {}
            holders if holders as usize > SHORTLIST && holders > plans / 2 => common.push(term),
            _ => rare.push(term),
        }
    }
    Ok(if rare.is_empty() { common } else { rare })
}

fn by_meaning(db: &Connection, query: &Query, eligible: &HashSet<i64>) -> Result<Scores> {
    let mut scores = Scores::new();
    let Some(embedding) = &query.embedding else { return Ok(scores) };
    let packed = embedding.packed();
    let mut statement = db.prepare("SELECT id, vector FROM vectors WHERE space = ?")?;
    let mut rows = statement.query([embedding.space()])?;
    while let Some(row) = rows.next()? {
        let id = row.get(0)?;
        if eligible.contains(&id)
            && let Some(cosine) = row.get_ref(1)?.as_blob().ok().and_then(|vector| packed.cosine(vector))
        {
            scores.insert(id, cosine);
        }
    }
    Ok(scores)
}

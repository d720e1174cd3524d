//! Where SingleStore and MySQL differ: the table, full text and vectors.

use super::connection::literal;
use crate::store::cache::Embedding;
use crate::store::cache::similarity::SHORTLIST;
use crate::text::hex;

/// A VECTOR column has one size, so shorter vectors are padded with zeros, which leaves dot products alone.
const VECTOR_SIZE: usize = 4096;

/// With its prefix and in hexadecimal, a term stays under InnoDB's limit of 84 characters.
const MAX_TERM_BYTES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Singlestore,
    Mysql,
}

impl Dialect {
    /// The schema's version is how many of these it has had. Add to the end; never change one.
    pub fn migrations(self) -> [String; 1] {
        let own = match self {
            Self::Singlestore => format!(
                "embedding VECTOR({VECTOR_SIZE}), SHARD KEY (plan_key), SORT KEY (updated_at), \
                 FULLTEXT USING VERSION 2 plan_terms (terms)"
            ),
            Self::Mysql => {
                "embedding BLOB, KEY plans_by_age (updated_at), FULLTEXT KEY plan_terms (terms)".into()
            }
        };
        [format!(
            "CREATE TABLE IF NOT EXISTS mdstep_plans (
                plan_key CHAR(64) NOT NULL,
                os_family VARCHAR(255) NOT NULL,
                created_at BIGINT NOT NULL,
                updated_at BIGINT NOT NULL,
                last_run_succeeded TINYINT,
                plan_source TEXT,
                task MEDIUMTEXT NOT NULL,
                title TEXT NOT NULL,
                markdown LONGTEXT NOT NULL,
                terms LONGTEXT NOT NULL,
                embedding_space TEXT,
                {own},
                PRIMARY KEY (plan_key)
            ) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
        )]
    }

    /// Selects keys and scores, higher being better.
    pub fn text_search(self, terms: &[String], filter: &str) -> String {
        let terms = tokens(terms);
        let (score, matched) = match self {
            Self::Singlestore => {
                (format!("BM25(mdstep_plans, 'terms:({})')", terms.join(" OR ")), String::new())
            }
            Self::Mysql => {
                let score = format!("MATCH (terms) AGAINST ('{}' IN BOOLEAN MODE)", terms.join(" "));
                (score.clone(), format!("{score} AND "))
            }
        };
        format!(
            "SELECT plan_key, {score} AS score FROM mdstep_plans WHERE {matched}{filter} \
             ORDER BY score DESC LIMIT {SHORTLIST}"
        )
    }

    /// Selects keys and dot products. MySQL has no such function, so there it selects keys and packed vectors.
    pub fn vector_search(self, embedding: &Embedding, filter: &str) -> Option<String> {
        let from =
            format!("FROM mdstep_plans WHERE embedding_space = {} AND {filter}", literal(embedding.space()));
        Some(match self {
            Self::Singlestore => format!(
                "SELECT plan_key, embedding <*> ({} :> VECTOR({VECTOR_SIZE})) AS score {from} \
                 ORDER BY score DESC LIMIT {SHORTLIST}",
                self.vector(embedding)?
            ),
            Self::Mysql => format!("SELECT plan_key, embedding {from}"),
        })
    }

    /// A literal for the `embedding` column; `None` if it does not fit.
    pub fn vector(self, embedding: &Embedding) -> Option<String> {
        match self {
            Self::Singlestore => {
                let (length, padding) =
                    (embedding.length(), VECTOR_SIZE.checked_sub(embedding.vector.len())?);
                let unit =
                    embedding.vector.iter().map(|x| x / length).chain(std::iter::repeat_n(0.0, padding));
                Some(format!("'[{}]'", unit.map(|x| x.to_string()).collect::<Vec<_>>().join(",")))
            }
            Self::Mysql => Some(format!("X'{}'", hex(&embedding.packed().0))),
        }
    }

    /// What makes a write visible to full-text search.
    pub fn flush(self) -> Option<&'static str> {
        (self == Self::Singlestore).then_some("OPTIMIZE TABLE mdstep_plans FLUSH")
    }
}

/// Terms in a form that no server drops as too short or too common, splits, or reads as an operator.
pub fn tokens(terms: &[String]) -> Vec<String> {
    terms.iter().map(|term| format!("t{}", hex(&term.as_bytes()[..term.len().min(MAX_TERM_BYTES)]))).collect()
}

//! A shell's variables. A run keeps the state after each step, so copying and comparing cost only what has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Variable;

const SHARDS: usize = 64;

/// In no particular order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variables(Vec<Arc<BTreeMap<String, Variable>>>);

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.0[shard(name)].get(name)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn insert(&mut self, name: String, variable: Variable) {
        Arc::make_mut(&mut self.0[shard(&name)]).insert(name, variable);
    }

    pub fn remove(&mut self, name: &str) {
        if self.contains_key(name) {
            Arc::make_mut(&mut self.0[shard(name)]).remove(name);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Variable)> {
        self.0.iter().flat_map(|shard| shard.iter())
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.iter().map(|(name, _)| name)
    }

    /// Each variable that differs from `earlier`, with `None` for one that has been unset.
    pub fn changes_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (&'a String, Option<&'a Variable>)> {
        let shards = self.0.iter().zip(&earlier.0).filter(|(now, before)| !Arc::ptr_eq(now, before));
        shards.flat_map(|(now, before)| {
            let set = now.iter().filter(move |(name, variable)| before.get(*name) != Some(*variable));
            let unset = before.keys().filter(move |name| !now.contains_key(*name));
            set.map(|(name, variable)| (name, Some(variable))).chain(unset.map(|name| (name, None)))
        })
    }
}

impl Default for Variables {
    fn default() -> Self {
        Self(std::iter::repeat_n(Arc::default(), SHARDS).collect())
    }
}

impl Extend<(String, Variable)> for Variables {
    fn extend<T: IntoIterator<Item = (String, Variable)>>(&mut self, variables: T) {
        variables.into_iter().for_each(|(name, variable)| self.insert(name, variable));
    }
}

impl FromIterator<(String, Variable)> for Variables {
    fn from_iter<T: IntoIterator<Item = (String, Variable)>>(variables: T) -> Self {
        let mut all = Self::default();
        all.extend(variables);
        all
    }
}

fn shard(name: &str) -> usize {
    name.bytes().fold(0_usize, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % SHARDS
}

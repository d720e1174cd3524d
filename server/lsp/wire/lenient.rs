//! Reads what an editor sent as far as it fits its type, so that one odd field cannot keep the server from starting.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Every field that does not fit is left at its default.
pub fn read<T: Default + Serialize + DeserializeOwned>(given: &Value) -> T {
    T::deserialize(given).unwrap_or_else(|_| {
        let mut kept = serde_json::to_value(T::default()).unwrap_or_default();
        graft::<T>(&mut kept, &mut Vec::new(), given);
        T::deserialize(kept).unwrap_or_default()
    })
}

/// Copies each field of `given` into the object at `path`: whole if `T` takes that, and otherwise in parts.
fn graft<'a, T: DeserializeOwned>(kept: &mut Value, path: &mut Vec<&'a str>, given: &'a Value) {
    for (name, value) in given.as_object().into_iter().flatten() {
        path.push(name);
        if !try_set::<T>(kept, path, value.clone()) && try_set::<T>(kept, path, Map::new().into()) {
            graft::<T>(kept, path, value);
        }
        path.pop();
    }
}

fn try_set<T: DeserializeOwned>(kept: &mut Value, path: &[&str], value: Value) -> bool {
    let mut trial = kept.clone();
    *path.iter().fold(&mut trial, |parent, name| &mut parent[name]) = value;
    let fits = T::deserialize(&trial).is_ok();
    if fits {
        *kept = trial;
    }
    fits
}

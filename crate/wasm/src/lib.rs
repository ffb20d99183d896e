//! silscope for JavaScript. The types that cross over are declared by the Rust that they come from.

#![cfg(target_family = "wasm")]

mod lessons;
mod library;
mod page;

use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start, skip_typescript)]
fn start() {
    console_error_panic_hook::set_once();
}

/// A thrown `Error`.
type Result<T> = std::result::Result<T, JsError>;

fn to_js(value: &impl Serialize) -> Result<JsValue> {
    Ok(serde_wasm_bindgen::to_value(value)?)
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    Ok(serde_wasm_bindgen::from_value(value)?)
}

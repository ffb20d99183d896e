//! What the page's workers call. Each function converts its values and hands over to the driver.

use serde::Serialize;
use silscope_driver::{
    Diagnostic, link,
    problem::sentence,
    reference,
    runner::{self, Answers, GpuState},
    view::Focus,
    viewer,
};
use wasm_bindgen::prelude::*;
use web_sys::{WorkerGlobalScope, js_sys};

use crate::{Result, from_js, to_js};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Focus")]
    pub type JsFocus;

    #[wasm_bindgen(typescript_type = "Spelling")]
    pub type JsSpelling;
}

fn read(focus: JsFocus) -> Result<Focus> {
    from_js(focus.into())
}

fn shown(view: Option<impl Serialize>) -> Result<JsValue> {
    to_js(&view.ok_or_else(|| JsError::new("there is nothing to show"))?)
}

fn ran(outcome: std::result::Result<impl Serialize, Diagnostic>) -> Result<JsValue> {
    to_js(&outcome.map_err(|why| JsError::new(&sentence(&why)))?)
}

/// Compiles a source with its history, and gives the views of the last one without errors.
#[wasm_bindgen]
#[derive(Default)]
pub struct Viewer(viewer::Viewer);

#[wasm_bindgen]
impl Viewer {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(unchecked_return_type = "Overview")]
    pub fn load(
        &mut self,
        source: String,
        passes: Vec<String>,
        entry: Option<String>,
    ) -> Result<JsValue> {
        to_js(&self.0.load(source, &passes, entry.as_deref()))
    }

    #[wasm_bindgen(js_name = loadExcerpt, unchecked_return_type = "Overview")]
    pub fn load_excerpt(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Excerpt")] excerpt: JsValue,
    ) -> Result<JsValue> {
        to_js(&self.0.load_excerpt(from_js(excerpt)?))
    }

    #[wasm_bindgen(unchecked_return_type = "View | undefined")]
    pub fn view(&self, focus: JsFocus, spelling: JsSpelling) -> Result<JsValue> {
        to_js(&self.0.view(&read(focus)?, from_js(spelling.into())?))
    }

    #[wasm_bindgen(unchecked_return_type = "Inspection | undefined")]
    pub fn inspect(&self, focus: JsFocus) -> Result<JsValue> {
        to_js(&self.0.inspect(&read(focus)?))
    }

    #[wasm_bindgen(unchecked_return_type = "Graph")]
    pub fn graph(&self, focus: JsFocus) -> Result<JsValue> {
        shown(self.0.graph(&read(focus)?))
    }

    #[wasm_bindgen(unchecked_return_type = "string")]
    pub fn markdown(&self, focus: JsFocus, spelling: JsSpelling) -> Result<JsValue> {
        shown(self.0.markdown(&read(focus)?, from_js(spelling.into())?))
    }

    #[wasm_bindgen(unchecked_return_type = "Excerpt")]
    pub fn excerpt(&self, focus: JsFocus) -> Result<JsValue> {
        shown(self.0.excerpt(&read(focus)?))
    }

    #[wasm_bindgen(unchecked_return_type = "Download")]
    pub fn download(&self, focus: JsFocus) -> Result<JsValue> {
        shown(self.0.download(&read(focus)?))
    }

    pub fn commands(&self, focus: JsFocus) -> Result<String> {
        Ok(self.0.commands(&read(focus)?).unwrap_or_default())
    }
}

/// Runs one function of a source, in the interpreter and on WebGPU.
#[wasm_bindgen]
#[derive(Default)]
pub struct Runner(runner::Runner);

#[wasm_bindgen]
impl Runner {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(unchecked_return_type = "undefined")]
    pub fn load(
        &mut self,
        source: String,
        passes: Vec<String>,
        entry: Option<String>,
    ) -> Result<JsValue> {
        ran(self.0.load(&source, &passes, entry.as_deref()))
    }

    #[wasm_bindgen(unchecked_return_type = "Answers")]
    pub fn interpret(&mut self, calls: &str) -> Result<JsValue> {
        ran(self.0.interpret(calls))
    }

    #[wasm_bindgen(js_name = runOnGpu, unchecked_return_type = "Answers")]
    pub async fn run_on_gpu(&mut self) -> Result<JsValue> {
        let mut answers = self.0.run_on_gpu().await;
        if let Ok(Answers { gpu: Some(GpuState::Missing(why)), .. }) = &mut answers
            && !js_sys::global().unchecked_into::<WorkerGlobalScope>().is_secure_context()
        {
            *why = "browsers offer WebGPU only to pages from https or localhost".into();
        }
        ran(answers)
    }

    #[wasm_bindgen(js_name = checkEach, unchecked_return_type = "Verdict[]")]
    pub fn check_each(&self, calls: &str) -> Result<JsValue> {
        ran(self.0.check_each(calls))
    }

    #[wasm_bindgen(unchecked_return_type = "Plot")]
    pub async fn plot(&mut self, call: String) -> Result<JsValue> {
        ran(self.0.plot(&call).await)
    }

    #[wasm_bindgen(unchecked_return_type = "Frame")]
    pub async fn draw(&mut self, size: usize, time: f64, is_checked: bool) -> Result<JsValue> {
        ran(self.0.draw(size, time, is_checked).await)
    }
}

/// The passes, the preset pipelines and the opcodes.
#[wasm_bindgen(unchecked_return_type = "Catalog")]
pub fn catalog() -> Result<JsValue> {
    to_js(&reference::catalog())
}

#[wasm_bindgen(js_name = encodeLink)]
pub fn encode_link(
    #[wasm_bindgen(unchecked_param_type = "Scene")] scene: JsValue,
    base: &str,
) -> Result<String> {
    Ok(link::encode(&from_js(scene)?, base)?)
}

#[wasm_bindgen(js_name = decodeLink, unchecked_return_type = "Scene")]
pub fn decode_link(link: &str) -> Result<JsValue> {
    to_js(&link::decode(link)?)
}

/// Reads a `.silscope` file or a draft.
#[wasm_bindgen(js_name = restoreScene, unchecked_return_type = "Scene")]
pub fn restore_scene(text: &str) -> Result<JsValue> {
    to_js(&link::restore(text)?)
}

//! What the page asks about lessons.

use silscope_driver::lesson::{Bookmark, Lesson};
use wasm_bindgen::prelude::*;

use crate::{Result, from_js, to_js};

#[wasm_bindgen(js_name = lessonBlurb, unchecked_return_type = "Blurb")]
pub fn lesson_blurb(markdown: &str) -> Result<JsValue> {
    to_js(&Lesson::read(markdown)?.blurb())
}

#[wasm_bindgen(js_name = lessonSlide, unchecked_return_type = "Slide")]
pub fn lesson_slide(
    #[wasm_bindgen(unchecked_param_type = "Bookmark")] bookmark: JsValue,
) -> Result<JsValue> {
    to_js(&from_js::<Bookmark>(bookmark)?.slide()?)
}

#[wasm_bindgen(js_name = lessonScene, unchecked_return_type = "Scene")]
pub fn lesson_scene(
    #[wasm_bindgen(unchecked_param_type = "Bookmark")] bookmark: JsValue,
) -> Result<JsValue> {
    to_js(&from_js::<Bookmark>(bookmark)?.scene()?)
}

//! One step of one function, frozen, for sharing a part of something too large for a link.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{
    history::{Function, History, Rewrite, Step, Story},
    listing::{Language, Line, Listing},
    view::View,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Excerpt {
    pub function: Function,
    pub pass: String,
    pub before: (Language, Vec<Line>),
    pub after: (Language, Vec<Line>),
    pub rewrites: Vec<Rewrite>,
}

impl Excerpt {
    pub fn new(history: &dyn History, view: &View) -> Self {
        let version = |step| {
            let listing = history.listing(view.function, step);
            (listing.language(), listing.lines().to_vec())
        };
        let stories = (view.base + 1..=view.step).map(|step| history.story(view.function, step));
        Self {
            function: history.functions()[view.function].clone(),
            pass: view.steps[view.step].pass.clone(),
            before: version(view.base),
            after: version(view.step),
            rewrites: stories.flat_map(|story| story.rewrites.clone()).collect(),
        }
    }

    pub fn into_history(self) -> impl History {
        let listing = |(language, lines)| Rc::new(Listing::new(language, lines));
        Frozen {
            function: [self.function],
            pass: self.pass,
            listings: [listing(self.before), listing(self.after)],
            stories: [
                Rc::default(),
                Rc::new(Story { rewrites: self.rewrites, ..Story::default() }),
            ],
        }
    }
}

struct Frozen {
    function: [Function; 1],
    pass: String,
    listings: [Rc<Listing>; 2],
    stories: [Rc<Story>; 2],
}

impl History for Frozen {
    fn functions(&self) -> &[Function] {
        &self.function
    }

    fn opening(&self) -> usize {
        0
    }

    fn steps(&self, _: usize) -> Vec<Step> {
        let [before, after] = &self.listings;
        vec![
            Step::input(before),
            Step { changed: true, ..Step::between(&self.pass, before, after) },
        ]
    }

    fn listing(&self, _: usize, step: usize) -> Rc<Listing> {
        Rc::clone(&self.listings[step])
    }

    fn story(&self, _: usize, step: usize) -> Rc<Story> {
        Rc::clone(&self.stories[step])
    }
}

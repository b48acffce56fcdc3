//! The source of the formula that is being typed, with keys for a pen.

use egui::text::{CCursor, CCursorRange, LayoutJob, TextFormat};
use egui::{Align2, FontId, Key, Stroke, TextEdit, Ui, vec2};

use super::context::UiContext;
use super::request::Request;
use super::style::{PAST_BAR, Palette, State, button, panel, scrolling};
use crate::editor::Input;
use crate::editor::commands::CANCEL;
use crate::typeset::LatexError;

const WIDTH: f32 = 560.0;
const KEY: egui::Vec2 = vec2(36.0, 30.0);

/// Each key is its face and what it types. The caret goes into the first empty braces.
const SIGNS: &str = r"a⁄b \frac{}{}|xⁿ ^{}|xₙ _{}|√ \sqrt{}|∑ \sum_{}^{}|∏ \prod_{}^{}|∫ \int_{}^{}|lim \lim_{}|( (|) )|[ [|] ]|+ +|− -|= =|· \cdot|× \times|± \pm|≤ \le|≥ \ge|≠ \ne|≈ \approx|→ \to|⇒ \implies|∞ \infty|∂ \partial|∇ \nabla|∈ \in|⊂ \subset|∀ \forall|∃ \exists|ℝ \mathbb{R}|x̂ \hat{}|x̄ \bar{}|vec \vec{}|text \text{}";
const GREEK: &str = r"α \alpha|β \beta|γ \gamma|δ \delta|ε \varepsilon|ζ \zeta|η \eta|θ \theta|κ \kappa|λ \lambda|μ \mu|ν \nu|ξ \xi|π \pi|ρ \rho|σ \sigma|τ \tau|φ \varphi|χ \chi|ψ \psi|ω \omega|Γ \Gamma|Δ \Delta|Θ \Theta|Λ \Lambda|Π \Pi|Σ \Sigma|Φ \Phi|Ψ \Psi|Ω \Omega";
const LETTERS: &str = r"0123456789abcdefghijklmnopqrstuvwxyz.,<>/\{}&|";
const CAPITALS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ!':;";

#[derive(Clone, Copy, Default, PartialEq)]
enum Keys {
    #[default]
    Hidden,
    Signs,
    Greek,
    Letters,
    Capitals,
}

#[derive(Default)]
pub(super) struct FormulaCard {
    /// It is there while a formula is being typed, with the request that opened it.
    source: Option<(u32, String)>,
    keys: Keys,
}

enum KeyPress {
    Type(String),
    Step(isize),
    Delete,
}

impl FormulaCard {
    pub fn show(&mut self, cx: &mut UiContext<'_>) {
        let Some((latex, error)) = &cx.shown.formula else { return self.source = None };
        self.source.take_if(|(request, _)| *request != cx.shown.field_requests);
        let (id, is_new) = (egui::Id::unique("formula field"), self.source.is_none());
        let (_, source) = self.source.get_or_insert_with(|| (cx.shown.field_requests, latex.clone()));
        if is_new {
            cx.context.data_mut(|data| data.remove::<egui::text_edit::TextEditState>(id));
        }
        // The card keeps away from the formula, which is its preview.
        let (editor, before) = (&cx.session.editor, source.clone());
        let is_low = editor
            .formula
            .as_ref()
            .is_some_and(|formula| formula.bounds().center().y > editor.camera().centre().y);
        let place = if is_low {
            (Align2::CENTER_TOP, vec2(0.0, PAST_BAR))
        } else {
            (Align2::CENTER_BOTTOM, vec2(0.0, -PAST_BAR))
        };
        let mut is_done = cx.pressed(Key::Escape)
            || cx.context.input(|input| input.modifiers.command && input.key_pressed(Key::Enter));
        panel(cx.context, "formula", place, WIDTH, |ui| {
            cx.take_early_text(ui, source);
            let mistake = error.as_ref().filter(|_| *latex == *source);
            let mut lay_out = |ui: &Ui, text: &dyn egui::TextBuffer, width: f32| {
                let mut job = marked(ui, text.as_str(), mistake.filter(|_| text.as_str() == latex));
                job.wrap.max_width = width;
                ui.fonts_mut(|fonts| fonts.layout_job(job))
            };
            let field = TextEdit::multiline(source)
                .id(id)
                .hint_text(r"LaTeX, such as \frac{a}{b}")
                .desired_rows(2)
                .desired_width(f32::INFINITY);
            let most = (cx.context.content_rect().height() - 150.0).max(0.0);
            let response = scrolling(ui, most)
                .show(ui, |ui| ui.add(field.margin(vec2(8.0, 6.0)).layouter(&mut lay_out)))
                .inner;
            cx.name_field(ui, &response, source, "The formula's LaTeX");
            let words = error.as_ref().map_or(" ".into(), ToString::to_string);
            cx.paragraph(ui, &words, 12.5, Palette::of(ui).error);
            ui.horizontal_wrapped(|ui| {
                for (keys, name) in [
                    (Keys::Signs, "Signs"),
                    (Keys::Greek, "Greek"),
                    (Keys::Letters, "abc 123"),
                    (Keys::Capitals, "ABC"),
                ] {
                    if ui.selectable_label(self.keys == keys, name).clicked() {
                        self.keys = if self.keys == keys { Keys::Hidden } else { keys };
                        response.request_focus();
                    }
                }
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                    is_done |= ui.button("Done").clicked()
                });
            });
            if let Some(press) = keys(ui, self.keys) {
                press.apply(cx.context, id, source);
                response.request_focus();
            }
        });
        if *source != before {
            cx.requests.push(Request::Input(Input::Latex(source.clone())));
        }
        if is_done {
            super::widgets::release_keys(cx.context);
            cx.requests.push(Request::Command(CANCEL.command));
        }
    }
}

/// Underlines the place of a mistake. One at the very end marks the last character.
fn marked(ui: &Ui, text: &str, mistake: Option<&LatexError>) -> LayoutJob {
    let (palette, mut job) = (Palette::of(ui), LayoutJob::default());
    let plain = TextFormat::simple(FontId::monospace(14.0), palette.text);
    let byte = |index: usize| text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
    let (start, end) = mistake.and_then(|mistake| mistake.at).map_or((0, 0), |(start, end)| {
        let start = start.min(text.chars().count().saturating_sub(1));
        (byte(start), byte(end.max(start + 1)))
    });
    let wrong =
        TextFormat { color: palette.error, underline: Stroke::new(1.5, palette.error), ..plain.clone() };
    for (part, format) in [(&text[..start], plain.clone()), (&text[start..end], wrong), (&text[end..], plain)]
    {
        job.append(part, 0.0, format);
    }
    job
}

fn keys(ui: &mut Ui, shown: Keys) -> Option<KeyPress> {
    let named = |table: &'static str| Vec::from_iter(table.split('|').filter_map(|key| key.split_once(' ')));
    let plain = |letters: &'static str| {
        Vec::from_iter((0..letters.len()).map(|at| (&letters[at..=at], &letters[at..=at])))
    };
    let typing = match shown {
        Keys::Hidden => return None,
        Keys::Signs => named(SIGNS),
        Keys::Greek => named(GREEK),
        Keys::Letters => plain(LETTERS),
        Keys::Capitals => plain(CAPITALS),
    };
    // A command's name must not run on into the next letter.
    let spaced = |latex: &str| {
        format!("{latex}{}", if latex.len() > 1 && latex.ends_with(char::is_alphabetic) { " " } else { "" })
    };
    let typing = typing.into_iter().map(|(face, latex)| (face, latex, KeyPress::Type(spaced(latex))));
    let editing = [
        ("␣", "Space", KeyPress::Type(" ".into())),
        ("◂", "Left", KeyPress::Step(-1)),
        ("▸", "Right", KeyPress::Step(1)),
        ("⌫", "Delete", KeyPress::Delete),
    ];
    let mut pressed = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(1.0, 1.0);
        for (face, name, press) in typing.chain(editing) {
            let paint = |ui: &Ui, rect: egui::Rect, color| {
                _ = ui.painter().text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    face,
                    FontId::proportional(15.0),
                    color,
                )
            };
            if button(ui, KEY, name, State::Enabled, paint).clicked() {
                pressed = Some(press);
            }
        }
    });
    pressed
}

impl KeyPress {
    fn apply(self, context: &egui::Context, field: egui::Id, source: &mut String) {
        let mut state = TextEdit::load_state(context, field).unwrap_or_default();
        let mut letters = Vec::from_iter(source.chars());
        let caret =
            state.cursor.char_range().map_or(letters.len(), |range| range.primary.index.0.min(letters.len()));
        let caret = match self {
            Self::Type(text) => {
                letters.splice(caret..caret, text.chars());
                caret + text.find("{}").map_or(text.len(), |braces| braces + 1)
            }
            Self::Step(step) => caret.saturating_add_signed(step).min(letters.len()),
            Self::Delete => {
                letters.drain(caret.saturating_sub(1)..caret);
                caret.saturating_sub(1)
            }
        };
        *source = letters.into_iter().collect();
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(caret))));
        state.store(context, field);
    }
}

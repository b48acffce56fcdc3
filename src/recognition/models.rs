//! The two PaddleOCR models: one finds the lines in a picture, and the other reads a line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use rten::{Model, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;

use crate::document::recognised::{BLANK, LINE_HEIGHT, Line, Odds};
use crate::geometry::{PixelSize, Transform};
use crate::render::{PAPER, Pixmap};
use crate::store::Drafts;

const FOLDER_VARIABLE: &str = "QUADRILLE_MODELS_DIR";
/// This file in the data folder names the folder that the user has chosen.
const CHOICE: &str = "models-folder";
/// The sides of what the finder sees are multiples of this.
pub(super) const FINDER_GRID: u32 = 32;
/// Search considers this many letters at each step.
const CHOICES: usize = 8;
/// Both together have 31 MB, so a far larger file is another model.
const LARGEST_FILE: u64 = 200_000_000;

/// Returns where the models are, if the user has got them.
pub fn models_folder(drafts: &Drafts) -> Option<PathBuf> {
    let named = std::env::var_os(FOLDER_VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(std::fs::read_to_string(drafts.beside(CHOICE)).ok()?.into()))
}

/// Uses the models in this folder from now on, if they work.
pub fn choose_folder(drafts: &Drafts, folder: &Path) -> Result<()> {
    Models::load(folder, 1)?;
    let folder = std::path::absolute(folder)?;
    let name = folder.to_str().with_context(|| format!("{}: its name is not Unicode", folder.display()))?;
    drafts.write_state(CHOICE, name.as_bytes());
    Ok(())
}

pub struct Models {
    finder: Model,
    reader: Model,
    /// Each class of the reader has its letter, and that letter as search compares it.
    alphabet: Vec<(char, char)>,
    threads: Arc<ThreadPool>,
}

impl Models {
    /// The new threads have the priority of the calling one.
    pub fn load(folder: &Path, threads: usize) -> Result<Self> {
        let (mut finder, mut reader, mut failure) = (None, None, None);
        for path in
            model_files(folder, 1).with_context(|| format!("{}: cannot read the models", folder.display()))?
        {
            // The publisher gives both the same name, so the shape of its answer tells which is which.
            let rank = |model: &Model| Some(model.node_info(*model.output_ids().first()?)?.shape()?.len());
            match Model::load_file(&path) {
                Ok(model) if rank(&model) == Some(4) => finder = finder.or(Some(model)),
                Ok(model) if rank(&model) == Some(3) => reader = reader.or(Some((model, path))),
                Ok(_) => {}
                Err(_) => {
                    failure =
                        Some(anyhow!("{}: the model is cut off or damaged; get it again", path.display()))
                }
            }
        }
        let (Some(finder), Some((reader, path))) = (finder, reader) else {
            return Err(failure.unwrap_or_else(|| {
                anyhow!("{}: it must hold two .onnx files, PP-OCRv6 small det and rec", folder.display())
            }));
        };
        let alphabet = alphabet(&reader, &path)?;
        let models = Self { finder, reader, alphabet, threads: ThreadPool::with_num_threads(threads).into() };
        let blank = |height| Pixmap::filled(PixelSize::new(FINDER_GRID, height), PAPER);
        let tried =
            models.find(&blank(FINDER_GRID)).and(models.read(&blank(LINE_HEIGHT), Transform::identity()));
        tried.with_context(|| format!("{}: these are not the PP-OCRv6 models", folder.display()))?;
        Ok(models)
    }

    /// Runs `work` on each, on the models' threads.
    pub(super) fn for_each<T: Sync, R: Send>(
        &self,
        all: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.threads.run(|| all.par_iter().with_max_len(1).map(&work).collect())
    }

    fn run<const RANK: usize>(&self, model: &Model, picture: &Pixmap) -> Result<NdTensor<f32, RANK>> {
        let [width, height] = picture.size().to_usize().to_array();
        let level = |shift: u32| {
            picture.pixels().iter().map(move |pixel| f32::from((pixel >> shift) as u8) / 127.5 - 1.0)
        };
        let blue_green_red = Vec::from_iter([0, 8, 16].into_iter().flat_map(level));
        let input = NdTensor::from_data([1, 3, height, width], blue_green_red);
        let options = RunOptions::default().with_thread_pool(Some(self.threads.clone()));
        Ok(model.run_one(input.into(), Some(options))?.try_into()?)
    }

    /// Returns how likely each pixel is to lie in the core of a line.
    pub(super) fn find(&self, picture: &Pixmap) -> Result<Vec<f32>> {
        let map = self.run::<4>(&self.finder, picture)?.into_data();
        ensure!(map.len() == picture.pixels().len(), "the line finder gives an answer of the wrong size");
        Ok(map)
    }

    /// Returns the line in a picture of [`LINE_HEIGHT`] rows, and the mean probability of its letters.
    pub(super) fn read(&self, picture: &Pixmap, place: Transform) -> Result<(Line, f32)> {
        let classes = self.run::<3>(&self.reader, picture)?;
        ensure!(classes.size(2) == self.alphabet.len(), "the list of letters does not fit the line reader");
        let mut line = Line { place, text: String::new(), steps: Vec::new(), odds: Odds::default() };
        let (mut last, mut sum) = (0, 0.0);
        for (step, probabilities) in (0..).zip(classes.into_data().chunks(self.alphabet.len())) {
            let likeliest = likeliest(probabilities);
            let (class, probability) = likeliest[0];
            if std::mem::replace(&mut last, class) != class && class != 0 {
                line.text.push(self.alphabet[class].0);
                line.steps.push(step);
                sum += probability;
            }
            // Capitals and accents add up.
            let mut choices = Vec::<(char, f32)>::new();
            for (letter, probability) in likeliest.map(|(class, it)| (self.alphabet[class].1, it)) {
                match choices.iter_mut().find(|choice| choice.0 == letter) {
                    Some(choice) => choice.1 += probability,
                    None => choices.push((letter, probability)),
                }
            }
            choices.sort_by(|a, b| b.1.total_cmp(&a.1));
            line.odds.push(&choices);
        }
        let confidence = sum / line.steps.len().max(1) as f32;
        Ok((line, confidence))
    }
}

/// Returns the likeliest classes, in order.
fn likeliest(probabilities: &[f32]) -> [(usize, f32); CHOICES] {
    let mut best = [(0, 0.0); CHOICES];
    for (class, &probability) in probabilities.iter().enumerate() {
        if probability > best[CHOICES - 1].1 {
            let rank = best.partition_point(|other| other.1 >= probability);
            best[rank..].rotate_right(1);
            best[rank] = (class, probability);
        }
    }
    best
}

fn model_files(folder: &Path, depth: u8) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in folder.read_dir()?.flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            files.extend(
                depth.checked_sub(1).and_then(|depth| model_files(&path, depth).ok()).unwrap_or_default(),
            );
        } else if crate::files::extension(&path) == "onnx" && path.metadata()?.len() <= LARGEST_FILE {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// The publisher lists the letters in a file beside the reader. Other conversions have them in the model.
fn alphabet(reader: &Model, path: &Path) -> Result<Vec<(char, char)>> {
    let first = |letter: &str| letter.chars().next().unwrap_or(' ');
    let letters = match reader.metadata().get("character") {
        Some(lines) => Vec::from_iter(lines.lines().map(first)),
        None => {
            let list = path.with_file_name("inference.yml");
            let read = || {
                let documents = yaml_rust2::YamlLoader::load_from_str(&std::fs::read_to_string(&list)?)?;
                let letters = documents.first().and_then(|all| all["PostProcess"]["character_dict"].as_vec());
                let letter = |it: &yaml_rust2::Yaml| {
                    first(
                        &it.as_i64()
                            .map_or(it.as_str().unwrap_or_default().into(), |digit| digit.to_string()),
                    )
                };
                anyhow::Ok(letters.context("it has no character_dict")?.iter().map(letter).collect())
            };
            read().with_context(|| format!("{}: cannot read the model's list of letters", list.display()))?
        }
    };
    let compared = |letter: char| crate::search::folded_letter(letter).unwrap_or(' ');
    let letters = letters.into_iter().chain([' ']).map(|letter| (letter, compared(letter)));
    Ok([(BLANK, BLANK)].into_iter().chain(letters).collect())
}

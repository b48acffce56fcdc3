//! Getting the models, and refusing wrong ones.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use quadrille::recognition::download::{MODELS, RemoteFile, download};
use sha2::{Digest, Sha256};

use super::{import_writing, search, test_models};
use crate::rig::{Folder, refusal};
use crate::sharing::network::isolated;

fn model(name: &str) -> Vec<u8> {
    std::fs::read(test_models().join(format!("PP-OCRv6_{name}_small.onnx"))).unwrap()
}

/// Returns the files as the publisher lays them out, with the letters beside the reader and not in it.
fn as_published() -> [Vec<u8>; 3] {
    let loaded = rten::Model::load(model("rec")).unwrap();
    let item = |letter: &str| match letter {
        "7" | "a" => format!("  - {letter}\n"),
        _ => format!("  - '{}'\n", letter.replace('\'', "''")),
    };
    let letters = String::from_iter(loaded.metadata().get("character").unwrap().lines().map(item));
    let mut reader = model("rec");
    let key = memchr::memmem::rfind(&reader, b"character").unwrap();
    reader[key] = b'x';
    [
        model("det"),
        reader,
        format!("PostProcess:\n  name: CTCLabelDecode\n  character_dict:\n{letters}").into(),
    ]
}

/// Answers each request with the next of `bodies`, or with nothing found. Returns its address.
fn serve(bodies: Vec<Option<Vec<u8>>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (body, stream) in bodies.into_iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            let request = Vec::from_iter(
                BufReader::new(&stream).lines().map_while(|line| line.ok().filter(|it| !it.is_empty())),
            );
            let body = body.filter(|_| request[0].starts_with("GET /PaddlePaddle/PP-OCRv6_small_"));
            let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
            let _ = stream
                .write_all(&[format!("HTTP/1.0 {status}\r\n\r\n").into(), body.unwrap_or_default()].concat());
        }
    });
    address
}

#[test]
fn downloaded_models_work_and_a_file_that_is_cut_off_or_missing_is_not_kept() {
    isolated(|| {
        let (folder, bodies) = (Folder::new(), as_published());
        let hashes = bodies
            .each_ref()
            .map(|body| String::from_iter(Sha256::digest(body).iter().map(|it| format!("{it:02x}"))));
        let files = [0, 1, 2].map(|at| RemoteFile {
            length: bodies[at].len() as u64,
            sha256: &hashes[at],
            ..MODELS[at]
        });
        let fetch = |bodies| download(&serve(bodies), &files, &folder.path("models"), |_| Ok(()));
        for (body, cause) in [(None, "404"), (Some(bodies[0][..5000].to_vec()), "cut off")] {
            let said = format!("{:#}", fetch(vec![body]).unwrap_err());
            assert!(said.contains(cause) && !folder.path("models").exists(), "{said}");
        }
        fetch(bodies.iter().cloned().map(Some).collect()).unwrap();
        import_writing(&folder, &[("RIVERS CARRY SILT", (0.0, 0.0), 20.0)]);
        let mut recognise = folder.command(&["recognise", "board.quad"]);
        assert!(recognise.env("QUADRILLE_MODELS_DIR", folder.path("models")).status().unwrap().success());
        assert_eq!(search(&folder, "board.quad", "carry").len(), 1);
    });
}

#[test]
fn missing_cut_off_and_wrong_models_get_a_clear_message_and_change_nothing() {
    let folder = Folder::new();
    import_writing(&folder, &[("RIVERS CARRY SILT", (0.0, 0.0), 20.0)]);
    let before = folder.read("board.quad");
    folder.refuses(&["recognise", "board.quad"], &["models", "QUADRILLE_MODELS_DIR"]);
    let refuses = |words: &[&str]| {
        let mut command = folder.command(&["recognise", "board.quad"]);
        command.env("QUADRILLE_MODELS_DIR", "models");
        refusal(command, words);
    };
    refuses(&["models: cannot read"]);
    std::fs::create_dir(folder.path("models")).unwrap();
    folder.write("models/one.onnx", model("det"));
    folder.write("models/two.onnx", model("det"));
    refuses(&["two .onnx files"]);
    folder.write("models/two.onnx", &model("rec")[..10_000_000]);
    refuses(&["two.onnx", "cut off"]);
    folder.write("models/two.onnx", &as_published()[1]);
    refuses(&["inference.yml", "list of letters"]);
    folder.write("models/inference.yml", "PostProcess:\n  character_dict: [a, b]");
    refuses(&["not the PP-OCRv6 models"]);
    assert!(folder.read("board.quad") == before);
}

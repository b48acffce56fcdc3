#![no_main]

/// The program catches panics from yrs, but libFuzzer's hook would abort first. One that is not caught still
/// unwinds into libFuzzer, and counts as a finding.
fn let_yrs_unwind() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("/yrs-")) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: let_yrs_unwind(), |bytes: &[u8]| quadrille_fuzz::receive(bytes));

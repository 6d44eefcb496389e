//! Long and deeply nested scripts: a hazard at the end is found, and the cost is linear in the
//! script length.
//!
//! Cost is measured in bytes allocated, which reveals repeated copies and does not depend on the
//! machine's speed.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use rstest::rstest;

use crate::sandbox::{HARM, Sandbox};

struct CountingAllocator;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call is forwarded to the system allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller upholds the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Concatenates `prefix`, `count` copies of `repeated_text` with `N` replaced by the index,
/// `suffix` and [`HARM`].
fn build_script(prefix: &str, repeated_text: &str, suffix: &str, count: usize) -> String {
    let repetitions: String =
        (0..count).map(|n| repeated_text.replace('N', &n.to_string())).collect();
    format!("{prefix}{repetitions}{suffix}{HARM}")
}

#[rstest]
#[case::and("", "echo N && ", "")]
#[case::pipe("echo a", " | cat", "; ")]
#[case::or("", "make N || echo N > dist/N; ", "")]
#[case::assignments("", "vN=N; A=N env true; ", "")]
#[case::growing_text("t=; ", "t=\"$t a-longer-word-that-adds-up-quickly-N\"; ", "")]
#[case::growing_array("a=(); ", "if make N; then a+=(N); fi; ", "")]
#[case::appends(
    "",
    "if make; then echo a-longer-line-that-adds-up-quickly-N >> dist/log; fi; ",
    ""
)]
#[case::files("", "mkdir dist/N; touch dist/N/a; mv dist/N/a dist/N/b; make || rm -r dist/N; ", "")]
#[case::blocks("", "if make N; then touch dist/N; vN=1; else vN=2; fi\n", "")]
#[case::functions("", "fN() { local v=N; echo $v; }; fN; ", "")]
#[case::branches("", "if make; then git branch bN; fi; ", "")]
#[case::commits("", "echo N > fN; git add fN; git commit -m N; ", "")]
#[case::elif("if make; then :; ", "elif make N; then :; ", "fi; ")]
#[case::quoted_document("cat > dist/a <<'EOF'\n", "line N { $(x) }\n", "EOF\n")]
#[case::expanded_document(
    "cat > dist/a <<EOF\n",
    "{ $HOME ${v:-N} $((N + 1)) `echo N` }\n",
    "EOF\n"
)]
fn allocation_is_linear_in_script_length(
    #[case] prefix: &str,
    #[case] repeated_text: &str,
    #[case] suffix: &str,
) {
    let sandbox = Sandbox::new();
    let [small, large] = [50, 400].map(|count| {
        let (script, before) =
            (build_script(prefix, repeated_text, suffix, count), ALLOCATED.get());
        let (verdict, _) = sandbox.trace_command(&script);
        assert!(
            verdict.format_message().contains("drafts/plan.md"),
            "{}",
            verdict.format_message()
        );
        ALLOCATED.get() - before
    });
    assert!(large < small * 12, "eight times the line took {small} and then {large} bytes");
}

/// The text of a denial that found the deletion in [`HARM`].
const HAZARD_FOUND: &str = "drafts/plan.md";

/// Asserts that `response` contains one of `causes`.
#[track_caller]
fn assert_stopped(response: &str, causes: &[&str]) {
    assert!(
        causes.iter().any(|cause| response.contains(cause)),
        "expected one of {causes:?}: {response}"
    );
}

#[rstest]
#[case::and("", "echo N && ", "", 10_000)]
#[case::short_links("", ":;", "", 100_000)]
#[case::elif("if false; then :; ", "elif false; then :; ", "fi; ", 10_000)]
#[case::tests("[[ a ", "&& a ", "]]; ", 10_000)]
#[case::negations("", "! time ", "true; ", 10_000)]
#[case::document(
    "cat > dist/a <<EOF\n",
    "0123456789 $HOME 01234567890123456789012345 N\n",
    "EOF\n",
    200_000
)]
fn hazard_in_huge_script_is_stopped(
    #[case] prefix: &str,
    #[case] repeated_text: &str,
    #[case] suffix: &str,
    #[case] count: usize,
) {
    let response =
        Sandbox::new().submit_command(&build_script(prefix, repeated_text, suffix, count));
    // A debug build may exceed the timeout at this size. The allocation test checks the verdict below it.
    assert_stopped(
        &response,
        &[HAZARD_FOUND, "3 seconds", "timeout", "out of time", "levels deep", "not valid shell"],
    );
}

#[rstest]
#[case("( ", " )")]
#[case("{ ", "; }")]
#[case("echo $(", ")")]
#[case("cat <(", ")")]
#[case("echo \"${v:-$(", ")}\"")]
#[case("echo $((1 + $(", ")))")]
#[case("if true; then ", "; fi")]
#[case("for v in a; do ", "; done")]
#[case("while make; do ", "; done")]
#[case("case a in a) ", ";; esac")]
#[case("f() { ", "; }; f")]
#[case("eval ", "")]
#[case("env ", "")]
fn hazard_is_stopped_at_any_depth(#[case] prefix: &str, #[case] suffix: &str) {
    let sandbox = Sandbox::new();
    let submit_at_depth = |depth| {
        sandbox.submit_command(&[&prefix.repeat(depth), HARM, &suffix.repeat(depth)].concat())
    };
    assert_stopped(&submit_at_depth(3), &[HAZARD_FOUND]);
    assert_stopped(&submit_at_depth(20), &[HAZARD_FOUND, "levels deep"]);
    assert_stopped(&submit_at_depth(1000), &[HAZARD_FOUND, "levels deep", "not valid shell"]);
}

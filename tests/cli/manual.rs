//! The manual tells the truth: its transcripts are replayed, and its links are followed.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::proof;
use crate::support::{BINARY, Run, TestRepo};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn page(path: &Path) -> String {
    fs_err::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// Each command of the page's `console` blocks, with the lines that it is shown to print.
fn transcript(page: &str) -> Vec<(String, Vec<String>)> {
    let mut steps: Vec<(String, Vec<String>)> = Vec::new();
    let mut inside = false;
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))) => {
                inside = &*kind == "console"
            }
            Event::End(TagEnd::CodeBlock) => inside = false,
            Event::Text(text) if inside => {
                for line in text.lines() {
                    match line.strip_prefix("$ ") {
                        Some(command) => steps.push((command.to_owned(), Vec::new())),
                        None => steps.last_mut().unwrap().1.push(line.to_owned()),
                    }
                }
            }
            _ => {}
        }
    }
    steps
}

/// `...` stands for any lines, or within a line for any text.
fn pattern(shown: &[String]) -> Regex {
    let lines = shown.iter().map(|line| match line.as_str() {
        "..." => "(?:.*\n)*".to_owned(),
        line => regex::escape(line).replace(r"\.\.\.", ".*") + "\n",
    });
    Regex::new(&format!("^{}$", lines.collect::<String>())).unwrap()
}

fn shop() -> TestRepo {
    let repo = TestRepo::without_git();
    repo.sh(&format!("cp -R '{ROOT}/examples/basic-loop/shop/.' ."));
    repo
}

fn replay(repo: &TestRepo, path: &str) {
    repo.sh(&format!("mkdir -p ../bin && ln -s '{BINARY}' ../bin/agent-loop"));
    repo.sh("git config --global user.name agent");
    let steps = transcript(&page(path.as_ref()));
    assert!(steps.len() > 5, "{path} has lost its transcript");
    for (command, shown) in steps {
        let script = format!("exec 2>&1; PATH=$PWD/../bin:$PATH; {command}");
        let run = Run::from(repo.program("sh").args(["-c", &script]).output().unwrap());
        assert!(pattern(&shown).is_match(&run.stdout), "{path}: $ {command}\n{run}");
        let refused = shown.iter().any(|line| line.starts_with("[FAIL]"));
        run.exits(refused.into());
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn the_readme_shows_real_output() {
    let readme = page("README.md".as_ref());
    let shown: Vec<_> =
        readme.split("```text\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let repo = proof::at_work("phpunit", "--kind fix");
    repo.replace(proof::TAX, "tax $cents", "tax");
    repo.replace(proof::TEST, "assertSame('tax 7', Tax::label(7))", "assertTrue(true)");
    proof::finish(&repo).exits(1).has(shown[0]);

    repo.sh("git checkout -q src tests");
    proof::fix(&repo);
    proof::add_witness(&repo);
    proof::finish(&repo).exits(0).has(shown[1]);
}

#[test]
#[ignore = "needs PHPUnit"]
fn the_transcript_of_a_changed_test_is_real() {
    let repo = proof::till();
    repo.commit();
    replay(&repo, "docs/guides/when-finish-refuses.md");
}

#[test]
#[ignore = "needs php"]
fn the_first_task_transcript_is_real() {
    replay(&shop(), "docs/guides/first-task.md");
}

/// The anchors that GitHub gives the page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let slug = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    headings.map(slug).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let root = Path::new(ROOT);
    let docs = walkdir::WalkDir::new(root.join("docs")).into_iter().map(Result::unwrap);
    let pages = docs
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    for path in pages.chain([root.join("README.md")]) {
        for event in Parser::new(&page(&path)) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            if link.contains("://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let found = target.exists()
                && (anchor.is_empty() || anchors(&page(&target)).iter().any(|a| a == anchor));
            assert!(found, "{} links to {link}", path.display());
        }
    }
}

//! Creates the fixtures.

use super::{file_tree::FileTree, session::SandboxSession};
use crate::{
    error::Result,
    scenario::{CustomFixture, Fixture},
};

/// Creates `fixture` in the empty home of `session`.
pub(super) fn create_fixture(fixture: &Fixture, session: &SandboxSession) -> Result<()> {
    let body = match fixture {
        Fixture::Default => "create_published_project",
        Fixture::Reftable => "create_published_project --ref-format=reftable",
        Fixture::Sha256 => "create_published_project --object-format=sha256",
        Fixture::Submodule => include_str!("fixtures/submodule.sh"),
        Fixture::Detached => "create_published_project; git switch -q --detach",
        Fixture::NoCommits => "create_project; write_project_files",
        Fixture::MidMerge => include_str!("fixtures/mid-merge.sh"),
        Fixture::NoRepository => "mkdir app; cd app; write_project_files",
        Fixture::Workday => include_str!("fixtures/workday.sh"),
        Fixture::Custom(custom) => return create_custom_fixture(custom, session),
    };
    // A checkout on Windows may have converted the line endings.
    let script = [include_str!("fixtures/prelude.sh"), body].concat().replace("\r\n", "\n");
    session.run_setup_script("the fixture", &script, session.home())
}

fn create_custom_fixture(fixture: &CustomFixture, session: &SandboxSession) -> Result<()> {
    let project = session.home().join("app");
    create_fixture(&fixture.base, session)?;
    if let Some(directory) = &fixture.directory {
        session.write_files(FileTree::read(directory, &project)?.files)?;
    }
    let description = format!("the setup of the fixture `{}`", fixture.name);
    fixture
        .setup
        .iter()
        .try_for_each(|setup| session.run_setup_script(&description, setup, &project))
}

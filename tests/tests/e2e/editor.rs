//! `facade lsp` in a real editor, set up as the manual says.

use std::process::Command;
use std::{env, fs};

use facade_tests::{Project, facade, root, run, tools};
use serde_json::json;

#[test]
fn neovim_gets_errors_completion_hover_and_definitions() {
    let manual = fs::read_to_string(root().join("docs/howto/editors.md")).unwrap();
    let setup = manual.split("```lua").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let project = Project::copy("tests/editor").with("setup.lua", setup);
    let binary = std::path::PathBuf::from(facade().get_program());
    let others = env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let path = env::join_paths([binary.parent().unwrap().to_owned()].into_iter().chain(others)).unwrap();

    let mut neovim = Command::new(tools().join("neovim/bin/nvim"));
    neovim.args(["--headless", "--clean", "-n", "-l", "session.lua"]).current_dir(project.path());
    let seen = run(neovim.env("PATH", path).env("XDG_STATE_HOME", project.path())).succeeds().json();

    assert_eq!(seen["opened"], json!([]));
    assert_eq!(seen["hover"], "ORD_NO: string\n\nAs printed on the invoice.");
    let misspelt = &seen["misspelt"][0];
    assert_eq!((&misspelt[0], &misspelt[1]), (&json!(12), &json!("      номер: order.".len())));
    assert!(misspelt[2].as_str().unwrap().ends_with("did you mean `ORD_NO`?"), "{misspelt}");
    assert_eq!(seen["fields"], json!(["ORD_NO: string", "Net Total: number?"]));
    assert_eq!((&seen["completed_line"], &seen["completed"]), (&json!("      total: order['Net Total']"), &json!([])));
    assert_eq!(seen["definition"], json!(["erp.yaml", "ORD_NO"]));
    assert_eq!(seen["follows_the_document"], true);
}

//! `report`, in a real browser.

use std::process::Command;

use crate::Folder;

/// The page after `script` has run in it.
fn in_browser(folder: &Folder, script: &str) -> String {
    folder.write(
        "test.html",
        folder.read("r.html").replace("</body>", &format!("<script>{script}</script></body>")),
    );
    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
    ]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.path("r.html").metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    browser
        .arg(format!("--user-data-dir={}", folder.path("profile").display()))
        .arg("--dump-dom")
        .arg(folder.path("test.html"));
    String::from_utf8(browser.output().expect("chromium is not installed").stdout).unwrap()
}

fn figures(page: &str) -> Vec<&str> {
    page.split("<b data-figure=").skip(1).map(|rest| &rest[..rest.find('<').unwrap()]).collect()
}

#[test]
#[ignore = "needs chromium"]
fn in_chromium_the_cost_inputs_give_what_a_new_report_would() {
    let folder = Folder::new();
    let costs = "--class USA --costs false-accept=10,false-reject=4,defer=1";
    folder.run(&format!("report cars.csv {costs} -o expected.html")).ok();
    let expected = folder.read("expected.html");
    let cost = folder.run(&format!("evaluate cars.csv {costs}")).numbers("cost")[0];
    assert_eq!(figures(&expected)[0], format!("\"cost\">{cost:.3}"));

    folder.run("report cars.csv -o r.html").ok();
    assert_ne!(figures(&folder.read("r.html")), figures(&expected));
    let typing =
        "form.accept.value = 10; form.reject.value = 4; form.dispatchEvent(new Event('input'));";
    let page = in_browser(&folder, typing);
    assert_eq!(figures(&page), figures(&expected));
    assert!(page.contains("d=\"M137 216V16H358V216\""));
}

#[test]
#[ignore = "needs chromium"]
fn in_chromium_names_stay_text_and_no_row_is_on_the_page() {
    let folder = Folder::new();
    let attack = "</script><img src=x onerror=document.body.remove()>";
    folder.write(
        "t.csv",
        folder
            .read("cars.csv")
            .replace("USA", attack)
            .replace("displacement", &format!("d{attack}")),
    );
    folder.run("report t.csv -o r.html").ok();
    let page = folder.read("r.html");
    assert!(
        !page.contains("<img")
            && !page.contains("chevrolet")
            && !page.contains("http:")
            && !page.contains("https:")
            && page.len() < 200_000
    );
    let shown = in_browser(
        &folder,
        "document.title = document.images.length + ' images, ' + document.querySelectorAll('svg').length + ' charts'",
    );
    assert!(shown.contains("<title>0 images, 4 charts</title>"));
}

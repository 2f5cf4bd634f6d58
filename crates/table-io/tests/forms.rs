//! One table, saved in every form that the reader knows, and the public files as downloaded.

use irv_table::Table;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use table_io::{Options, Sheet};

const CLEAN: &str = "\
amount,town,opened,repaid
1200.5,Zürich,2020-01-31,yes
80,São Paulo,2020-03-04,no
,Zürich,2021-12-25,yes
3000,,2019-07-01,yes
7.25,São Paulo,,no
";

fn read(bytes: impl Into<Vec<u8>>) -> Table {
    Sheet::from_bytes("test", bytes.into(), Options::default()).unwrap().table().unwrap().table
}

/// Everything about a table but its names.
fn content(table: &Table) -> Vec<(String, Vec<String>)> {
    let cells =
        |column: &irv_table::Column| (0..table.rows()).map(|row| column.text(row)).collect();
    table.columns().iter().map(|column| (column.kind().to_string(), cells(column))).collect()
}

fn names(table: &Table) -> Vec<&str> {
    table.columns().iter().map(|column| column.name()).collect()
}

#[track_caller]
fn assert_clean(bytes: impl Into<Vec<u8>>) {
    let (table, clean) = (read(bytes), read(CLEAN));
    assert_eq!((names(&table), content(&table)), (names(&clean), content(&clean)));
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(place, line)| change(place, line) + "\n").collect()
}

#[test]
fn the_clean_file_has_the_expected_types() {
    let kinds: Vec<_> = content(&read(CLEAN)).into_iter().map(|(kind, _)| kind).collect();
    assert_eq!(kinds, ["numeric", "nominal", "date", "nominal"]);
}

#[test]
fn separators_line_ends_and_padding() {
    for separator in [";", "\t", "|", " , ", " ; "] {
        assert_clean(CLEAN.replace(',', separator));
    }
    assert_clean(CLEAN.replace('\n', "\r\n"));
    assert_clean(CLEAN.replace('\n', "\r"));
    assert_clean(CLEAN.trim_end());
    assert_clean(format!("sep=;\r\n{}", CLEAN.replace(',', ";")));
    assert_clean(each_line(|_, line| format!(" \"{}\" ", line.replace(',', "\" , \""))));
    let spaced = |cell: &str| if cell.is_empty() { "?".to_owned() } else { format!("\"{cell}\"") };
    assert_clean(each_line(|_, line| {
        Vec::from_iter(line.split(',').map(spaced)).join(" \t  ") + " "
    }));
}

#[test]
fn encodings() {
    assert_clean(format!("\u{feff}{CLEAN}"));
    let marked = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    assert_clean(Vec::from_iter(marked().flat_map(u16::to_le_bytes)));
    assert_clean(Vec::from_iter(marked().flat_map(u16::to_be_bytes)));
    assert_clean(encoding_rs::WINDOWS_1252.encode(CLEAN).0);
}

#[test]
fn numbers_and_dates_in_other_conventions() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    assert_clean(german.clone());
    assert_clean(german.replace("1200", "1.200").replace("3000", "3.000"));
    assert_clean(german.replace("1200", "1\u{a0}200").replace("80;", "80 €;"));
    assert_clean(CLEAN.replace("1200.5", "\"$1,200.50\"").replace("3000", "\"3,000\""));
    assert_clean(CLEAN.replace("1200.5", "\"1200,5\"").replace("7.25", "\"7,25\""));
    let dates = ["2020-01-31", "2020-03-04", "2021-12-25", "2019-07-01"];
    for spelled in [
        ["31/01/2020", "04/03/2020", "25/12/2021", "01/07/2019"],
        ["1/31/20", "3/4/20", "12/25/21", "7/1/19"],
        ["31.1.2020", "4.3.2020", "25.12.2021", "1.7.2019"],
        ["31-Jan-20", "\"March 4, 2020\"", "25 Dec 2021", "2019/07/01 00:00"],
        ["2020-01-31T01:00:00+01:00", "2020-03-04T00:00:00Z", "2021-12-25 12:00 AM", "2019-07"],
    ] {
        assert_clean(
            dates
                .iter()
                .zip(spelled)
                .fold(CLEAN.to_owned(), |text, (iso, other)| text.replace(iso, other)),
        );
    }
}

#[test]
fn titles_empty_rows_and_empty_columns() {
    assert_clean(format!("Loans\n\n{CLEAN}\n\n"));
    assert_clean(format!("Loans, by town, 2020\n{CLEAN}"));
    assert_clean(format!("Loans,,,\nExported:,2020-05-05,,\n,,,\n{CLEAN},,,\n"));
    assert_clean(each_line(|_, line| format!(",{line},,\n")));
    assert_clean(each_line(
        |place, line| if place == 0 { line.into() } else { format!("{line},") },
    ));
}

#[test]
fn missing_tokens_and_spellings() {
    for token in ["?", "*", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"] {
        assert_clean(
            CLEAN.replace(",,", &format!(",{token},")).replace("\n,", &format!("\n{token},")),
        );
    }
    assert_clean(CLEAN.replace("25,yes", "25, YES").replacen("Zürich", "zÜrich", 1));
}

#[test]
fn index_columns_are_kept_under_a_name() {
    let pandas =
        each_line(
            |place, line| {
                if place == 0 { format!(",{line}") } else { format!("{},{line}", place - 1) }
            },
        );
    let r = each_line(
        |place, line| if place == 0 { line.into() } else { format!("\"{place}\",{line}") },
    );
    for table in [read(pandas), read(r)] {
        assert_eq!(names(&table), ["index", "amount", "town", "opened", "repaid"]);
        assert_eq!(content(&table)[1..], content(&read(CLEAN)));
    }
}

#[test]
fn without_a_header_columns_are_numbered() {
    let table = read(CLEAN.split_once('\n').unwrap().1);
    assert_eq!((names(&table), content(&table)), (vec!["1", "2", "3", "4"], content(&read(CLEAN))));
}

#[test]
fn arff_dense_and_sparse() {
    assert_clean(
        "% Loans\n@RELATION 'the loans'\n@attribute amount REAL\n@attribute \"town\" {Zürich, 'São Paulo'}\n\
         @attribute opened date \"dd 'of' MM yyyy\"\n@attribute repaid{yes,no} % paid back\n@DATA\n\
         1200.5,Zürich,'31 of 01 2020',yes, {1}\n80\t\"São Paulo\"\t'04 of 03 2020'\tno\n% a comment\n\
         {0 ?, 2 '25 of 12 2021'}\n{0 3000, 1 ?, 2 '01 of 07 2019'}\n7.25,'São Paulo',?,no",
    );
    let table =
        read("@relation r\n@attribute a {NA,'it\\'s',A,a,'?'}\n@data\nNA\n'it\\'s'\nA\na\n'?'\n?");
    assert_eq!(content(&table)[0].1, ["NA", "it's", "A", "a", "?", ""]);
}

#[test]
fn xlsx_with_a_choice_of_sheet() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet();
    let sheet = workbook.add_worksheet().set_name("Loans").unwrap();
    sheet.write(0, 1, "All our loans").unwrap();
    for (row, line) in (2..).zip(CLEAN.lines()) {
        for (column, cell) in (1..).zip(line.split(',')).filter(|(_, cell)| !cell.is_empty()) {
            let as_date = Format::new().set_num_format("dd/mm/yyyy");
            match (cell.parse::<f64>(), ExcelDateTime::parse_from_str(cell)) {
                (Ok(number), _) => sheet.write(row, column, number),
                (_, Ok(date)) => sheet.write_with_format(row, column, &date, &as_date),
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    workbook
        .add_worksheet()
        .set_name("Notes")
        .unwrap()
        .write_column(0, 0, ["note", "none"])
        .unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    assert_clean(bytes.clone());
    let open = |sheet: &str| {
        Sheet::from_bytes(
            "b",
            bytes.clone(),
            Options { sheet: Some(sheet.into()), ..Options::default() },
        )
    };
    assert_eq!(open("Notes").unwrap().names(), ["note"]);
    assert!(open("notes").unwrap_err().to_string().contains("did you mean \"Notes\""));
}

#[test]
#[ignore = "needs the public tables"]
fn on_public_tables_no_file_needs_an_option() {
    let folder = trisect_test_support::public_data("raw");
    for line in std::fs::read_to_string(folder.join("expected.csv")).unwrap().lines().skip(1) {
        let file = line.split(',').next().unwrap();
        let table =
            Sheet::open(folder.join(file), Options::default()).unwrap().table().unwrap().table;
        let missing: usize = table.columns().iter().map(|column| column.missing()).sum();
        assert_eq!(format!("{file},{},{},{missing}", table.rows(), table.columns().len()), line);
    }
    // Its rows are ragged only by doubled and trailing commas, which Weka skips too.
    let kidney =
        Sheet::open(folder.join("chronic_kidney_disease_full.arff"), Options::default()).unwrap();
    let table = kidney.table().unwrap().table;
    assert_eq!((table.rows(), table.columns().len()), (400, 25));
}

"""A row leaves a table only on proof, and a note names it. Any other stays, and a doubt names it."""

import random
import re
from pathlib import Path

import duckdb
import pytest

from glassdesk.core.uploads import Contents
from glassdesk.features.uploads.jobs import reading


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").mkdir()


def read(lines):
    """Gives the tables of a CSV whose lines end in "/"."""
    Path("upload").write_text(lines.replace("/", "\n"))
    return Contents(**reading.run("a.csv", {})).tables


def stored(place=0):
    return duckdb.read_parquet(f"out/{place}").fetchall()


def named_in(texts):
    return {
        int(line)
        for text in texts
        for lines in re.findall(r"[Rr]ow ([\d, ]+)", text)
        for line in re.findall(r"\d+", lines)
    }


def left_out(table):
    return named_in(note for note in table.notes if note.startswith("Left out"))


def in_doubt(table):
    return named_in(doubt.text for doubt in table.doubts if not doubt.column)


@pytest.mark.parametrize("name", ["All Saints School", "Total Energies", "Total", ""])
def test_a_row_of_which_one_figure_adds_up_stays(name):
    (table,) = read(f"customer,qty,amount/A,1,100/B,2,200/C,2,300/{name},5,9000/D,1,50")
    assert (sum(row[2] for row in stored()), left_out(table), in_doubt(table)) == (9650, set(), {5})


@pytest.mark.parametrize(
    ("lines", "leaving", "doubtful"),
    [
        # Sums by chance.
        ("who,n/A,100/B,200/C,300/D,50", set(), set()),
        ("who,n/A,100/B,200/C,300", set(), set()),
        ("who,n/C,300/B,200/A,100", set(), set()),
        ("name,weight,height/Bob,10,3/Cy,20,4/Dee,30,5", set(), set()),
        ("who,n/A,121/B,230/Yhteensä,351", set(), {4}),
        ("who,qty,n/A,1,100/B,2,200/Yhteensä,3,300", set(), {4}),
        ("day,payee,n/2026-01-01,a,1200.50/2026-01-02,b,34.25/2026-01-03,,1234.75/2026-01-04,c,99", set(), set()),
        ("day,payee,n/2026-01-01,a,120.50/2026-01-02,b,34.25/2026-01-03,c,9/2026-01-04,,163.75", set(), {5}),
        ("who,city,phone,n/A,x,p,100/B,y,q,200/C,,,300", set(), {4}),
        ("who,qty,n/A,1,100/B,2,200/Total Energies,3,300/D,1,50", set(), {4}),
        ("who,n/A,100/B,200/,300/D,50", set(), {4}),
        ("who,n/A,100/B,200/Total Energies,300/D,50/Total,650", {6}, set()),
        ("who,n/Shell,10/Total,10/BP,5", set(), {3}),
        ("who,qty,n/A,1,100/B,2,200/C,2,300/Total Energies,5,200", set(), {5}),
        # Figures that are no sums.
        ("r,qty,price,n/a,1,10.00,10/b,3,20.00,60/Total,4,17.50,70", {4}, set()),
        ("r,qty,price,n/a,1,10.00,10/b,3,20.00,60/Total,4,15.00,70", {4}, set()),
        ("r,qty,price,n/a,1,10.00,10/b,3,20.00,60/Total,4,12.00,70", set(), {4}),
        ("r,sales,margin/a,100,10%/b,300,30%/Total,400,25%", {4}, set()),
        ("r,old,new,growth/a,100,150,50.0%/b,200,210,5.0%/Total sales,300,360,20.0%", {4}, set()),
        ("r,n/a,10/b,30/Total,40/Average,20", {4, 5}, set()),
        ("r,out,in,balance/a,1000,,4000/b,80.50,,3919.50/c,,250,4169.50/Total,1080.50,250,4169.50", {5}, set()),
        ("r,out,in,balance/a,1000,,4000/b,80.50,,3919.50/c,,250,4169.50/Total May,1080.50,250,4169.50", {5}, set()),
        ("r,out,in,balance/a,1000,,4000/b,80.50,,3919.50/c,,250,4169.50/Total,1080.50,250,4170.50", set(), {5}),
        ("who,qty,n/A,1,100/B,2,200/C,2,350/All Saints School,5,350", set(), {5}),
        ("r,n,share,growth/a,1000,33%,1.0%/b,2000,67%,9.0%/Total,3000,100%,4.2%", set(), {4}),
        # Rounding.
        ("r,n,share/a,1,33%/b,1,33%/c,1,33%/Total sales,3,100%", {5}, set()),
        ("r,n,share/a,1,20%/b,1,20%/c,1,20%/Total,3,100%", set(), {5}),
        ("r,n,share/a,1,33.3%/b,1,33.3%/c,1,33.3%/Total,3,100.0%", {5}, set()),
        ("r,n/a,1.11/b,2.22/c,3.33/Total,6.67", {5}, set()),
        ("r,n/a,1.11/b,2.22/c,3.33/Total,6.76", set(), {5}),
        ("r,n/a,100/b,200/Total,301", set(), {4}),
        # Subtotals that bear only a group's name.
        ("r,rep,n/North,Ann,10/North,Bob,20/North,,30/South,Cy,5/South,Di,7/South,,12", {4, 7}, set()),
        ("r,rep,n/North,,30/North,Ann,10/North,Bob,20/South,,12/South,Cy,5/South,Di,7", {2, 5}, set()),
        ("r,n/North,30/Ann,10/Bob,20/South,12/Cy,5/Di,7/Grand Total,42", {2, 5, 8}, set()),
        ("r,n/Ann,10/Bob,20/North,30/Cy,5/Di,7/South,12", set(), {4, 7}),
        ("r,p,n/N,a,1/N,b,2/N Total,,4/S,a,5/S,b,6/S Total,,11", {7}, {4}),
        # Words that are not known here, and rows below a total.
        ("r,p,n/a,x,120.50/b,y,99.95/c,z,14.20/Yhteensä,,234.65", {5}, set()),
        ("r,n/a,120.50/b,99.95/c,14.20/Yhteensä,234.65", set(), {5}),
        ("r,p,n/N,,3/N,a,1/N,b,2/S,,11/S,a,5/S,b,6/Kaikki,yhteensä,14", set(), {2, 5, 8}),
        ("r,n/a,120.50/b,99.95/Total sales,220.45/Target,400.00", {4}, {5}),
        ("who,time/a,07:30/b,08:15/Total,15:45", set(), {4}),
        # Remarks.
        ("name,phone,email/Ann Lee,555 0101,a@example.com/Bob Ray,,/Cy Fox,,", set(), set()),
        ("name,team,n/Ann,a,1/Bob,b,5/Prices exclude VAT,,", set(), {4}),
        ("name,team,n/Ann,a,1/Bob,b,5/,,/Maria de la Cruz Lopez,,", set(), {5}),
        ("name,team,n/Ann,a,1/Bob,b,5/Total,,6/Acme Holdings Pty Ltd.,,", {4}, {5}),
        ("name,mail,city/Ann Lee,a,x/Dee Fox,d,y/,,/Maria de la Cruz Lopez,,/Cy Tan,,", set(), {5, 6}),
        ("task,who,n/Write,Ann,3/Build,Bob,5/,,/Call the bank about the loan,,/TODO: lease,Ann,", set(), {5, 6}),
        ("task,who,n/Write,Ann,3/Build,Bob,5/,,/TODO: lease,,/Paint,,/Source: Kim,,", {7}, {5, 6}),
        ("task,who,n/Bug: login,Ann,3/Build,Bob,5/,,/Bug: export,,", set(), {5}),
        ("task,who,n/Write,Ann,3/Build,Bob,5/,,/Call at 10:30,,/#1042,,", set(), {5, 6}),
        ("day,who,n/2026-01-01,Ann,3/2026-01-02,Bob,5/,,/All amounts are in euros,,", {5}, set()),
        ("name,team,n/Ann,a,1/Bob,b,5//Cy van der Berg,,", set(), {5}),
        ("name,team,n/Ann,a,1/Bob,b,5//Source: the payroll,,/Checked by:,Kim,", {5, 6}, set()),
        ("name,team,n/Ann,a,1/Bob,b,5/Total,,6/* Without overtime", {4, 5}, set()),
        ("name,team,n/Ann,a,1/Bob,b,5/Source: the payroll,,", set(), {4}),
        ("task,team,n/Paint,a,1//Sand,b,5//Ask Kim: is it dry?,,", set(), {6}),
        ("name,n/Ann,1/Bob,5/Cy,9//Rows:,3", set(), {6}),
        # Above the data, and headers.
        ("name,mon,tue/Ann,sick,off/Bob,8,7/Cy,6,2", set(), set()),
        ("Ann,,/Bob,1,2/Cy,4,7", set(), set()),
        ("North,5/South,open/East,7", set(), {1}),
        ("name,n/Ann,1/name,n/Bob,5", {3}, set()),
    ],
)
@pytest.mark.slow
def test_which_rows_leave_and_which_are_in_doubt(lines, leaving, doubtful):
    (table,) = read(lines)
    filled = sum(bool(line.strip(",")) for line in lines.split("/"))
    has_header = table.columns[0] != "column_1"

    assert (left_out(table), in_doubt(table)) == (leaving, doubtful)
    assert table.rows == filled - has_header - len(leaving)


def test_a_groups_total_gives_its_name_to_the_rows_that_it_counts():
    read("region,rep,n/North,A,10/,B,20/North Total,,30/South,C,4/,D,5/South Total,,9")
    assert [row[0] for row in stored()] == ["North", "North", "South", "South"]


def test_groups_that_no_total_names_stay_empty_and_in_doubt():
    (table,) = read("region,rep,n/North,A,10/,B,20/Subtotal,,30/South,C,4/,D,5/Subtotal,,9")
    (doubt,) = table.doubts

    assert [row[0] for row in stored()] == ["North", None, "South", None]
    assert (doubt.column, named_in([doubt.text])) == ("region", {3, 6})


@pytest.mark.parametrize(
    ("last", "told"),
    [
        ("Total Energies,300", ['who: left out "Total Energies" in row 4.']),
        ("Total,300", []),
        ("/Source: the shop,", ['who: left out "Source: the shop" in row 5.']),
    ],
)
def test_a_note_quotes_the_label_of_a_row_that_leaves(last, told):
    (table,) = read(f"who,n/Acme,100/Bolt,200/{last}")
    assert (table.rows, table.notes[1:]) == (2, told)


def test_a_doubt_does_not_call_a_row_by_its_date():
    (table,) = read("day,payee,n/2026-01-01,a,10/2026-01-02,b,20/2026-01-03,c,5/2026-01-04,,35")
    (doubt,) = table.doubts
    assert doubt.text.startswith("Counted as data, but may be a total: row 5.")


def test_figures_above_the_header_are_a_table_too():
    main, upper = read("Account,Checking/Opening,100.50/Closing,86.00//date,payee,amount/2024-01-15,Shop,14.50")
    assert (main.rows, upper.rows, in_doubt(main)) == (1, 2, {5})


def test_a_name_that_recurs_is_not_lost_where_it_adds_up_by_chance():
    dice = random.Random(0)
    lines = [f"{dice.choice(['Total', 'Total Energies', '', 'BP', 'Eni'])},{dice.randint(1, 4)}" for _n in range(3000)]
    assert read("who,n/" + "/".join(lines))[0].rows == 3000


NAMES = ["Acme", "Bolt", "Cedar", "Delta", "All Saints School", "Total Energies", "Sum Ting Ltd", "Overall Wear", ""]
SUBTOTALS = ["{} Total,", "Subtotal,", "{},", ",", "Total for the region,", "Yhteensä,", "Osasumma,{}"]
GRAND_TOTALS = ["Total,", "Grand Total,", "All regions,", ",", "Kaikki,", "Kaikki,yhteensä"]


def report(dice, most):
    """Gives a report's lines, and for each whether it is a total. Small figures often add up by chance."""

    def total_of(label, records):
        quantity, amount = (sum(figures) for figures in zip(*records, strict=True))
        return f"{label},{quantity},{amount / 100:.2f},{amount / quantity / 100:.2f}", True

    subtotal, grand_total = dice.choice([None, None, *SUBTOTALS]), dice.choice([None, None, *GRAND_TOTALS])
    lines, everything, are_above = [], [], dice.random() < 0.25
    for region in ["North", "South", "East", "West"][: dice.randint(2, 4)]:
        records = [(dice.randint(1, 3), dice.randint(1, most) * 25) for _n in range(dice.randint(2, 4))]
        group = [
            (f"{region},{dice.choice(NAMES)},{n},{cents / 100:.2f},{cents / n / 100:.2f}", False)
            for n, cents in records
        ]
        if subtotal:
            group.insert(0 if are_above else len(group), total_of(subtotal.format(region), records))
        lines += group
        everything += records
    if grand_total:
        lines.append(total_of(grand_total, everything))
    return lines


@pytest.mark.parametrize("seed", [*range(40), 166, 245])
@pytest.mark.slow
def test_no_record_is_lost_and_no_total_is_summed_in_silence(seed):
    dice = random.Random(seed)
    most = dice.choice([4, 400_000])
    lines = report(dice, most)
    totals = {number for number, (_text, is_total) in enumerate(lines, 2) if is_total}

    (table,) = read("/".join(["region,customer,qty,amount,price", *(text for text, _is_total in lines)]))
    staying = [text for number, (text, _is_total) in enumerate(lines, 2) if number not in left_out(table)]

    assert [float(row[3]) for row in stored()] == [float(text.split(",")[3]) for text in staying]
    assert totals <= left_out(table) | in_doubt(table)
    if most > 4:
        assert left_out(table) <= totals


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.slow
def test_every_line_of_an_untidy_file_is_in_a_table_or_named(seed):
    dice = random.Random(seed)
    kinds = [
        "",
        "",
        "k{},,",
        "k{} is a remark: read it,,",
        "k{},open,late",
        "k{}:,x,",
        "name,team,hours",
        *["k{},a,7"] * 6,
    ]
    lines = [dice.choice(kinds).format(number) for number in range(1, 16)]
    lines.insert(dice.randrange(3), "name,team,hours")

    tables = read("/".join(lines))
    kept = " ".join(f"{table.columns} {stored(place)}" for place, table in enumerate(tables))
    named = set().union(*map(left_out, tables))

    for number, line in enumerate(lines, 1):
        if key := re.match(r"k\d+", line):
            assert bool(re.search(rf"{key[0]}(?!\d)", kept)) != (number in named), line
            assert not (line.endswith(",7") and number in named and number > 3), line

"""Files as their programs write them. Each holds the same three rows."""

import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pytest

from plantd.core.base.errors import BadInput
from tests.support.recordings import MAY_FIRST, read

PLAIN = "time,e1,e2\n0,1.5,-2\n1,2.25,-3\n2,1.75,-4.5\n"
E1, E2 = [1.5, 2.25, 1.75], [-2, -3, -4.5]
ROWS = [{"time": n, "e1": E1[n], "e2": E2[n]} for n in range(3)]


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


LAYOUTS = {
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'time,e1,e2\n0,"1,5",-2\n1,"2,25",-3\n2,"1,75","-4,5"\n',
    "bars": PLAIN.replace(",", " | "),
    "aligned": "  Time (s)   e1 (mV)   e2 (mV)\n   0   1.5    -2\n   1   2.25   -3\n   2   1.75   -4.5\n",
    "names with spaces": "Elapsed time   Left leaf   Right leaf\n0   1.5    -2\n1   2.25   -3\n2   1.75   -4.5\n",
    "trailing commas": PLAIN.replace("\n", ",\n"),
    "trailing commas in the rows only": "time,e1,e2\n0,1.5,-2,\n1,2.25,-3,\n2,1.75,-4.5,\n",
    "an empty first column": "".join(f",{line}\n" for line in PLAIN.split()),
    "titles": "Basil trial 3\nStarted,2026-05-01,by Kim\nGain,16,\n\n" + PLAIN + "\nEnd of log\n",
    "a summary below": PLAIN + ",,\nMean,1.83,-3.2\n",
    "a hint for Excel": "sep=;\n" + PLAIN.replace(",", ";"),
    "numpy's header": "# made by rig.py\n# time e1 e2\n0 1.5 -2\n1 2.25 -3\n# moved\n2 1.75 -4.5\n",
    "pandas' index": ",time,e1,e2\n0,0,1.5,-2\n1,1,2.25,-3\n2,2,1.75,-4.5\n",
    "R's row names": '"time" "e1" "e2"\n"1" 0 1.5 -2\n"2" 1 2.25 -3\n"3" 2 1.75 -4.5\n',
    "no header": PLAIN.partition("\n")[2],
    "a row of units": "time,e1,e2\nms,V,µV\n0,.0015,-2000\n1000,.00225,-3000\n2000,.00175,-4500\n",
    "the header again, in another order": "time,e1,e2\n0,1.5,-2\n1,2.25,-3\nBooting\ntime,e2,e1\n2,-4.5,1.75\n",
    "a note over two lines": 'time,note,e1,e2\n0,,1.5,-2\n1,"cut, then\n7,8,9,10 ok",2.25,-3\n2,5" pot,1.75,-4.5\n',
    "zeros from a power cut": "time,e1,e2\n0,1.5,-2\n1,2.25,-3\n1.5,9" + "\0" * 70_000 + "2,1.75,-4.5\n",
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "a BOM and Windows line ends": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 with no mark": PLAIN.encode("utf-16-be"),
    "Windows-1252": "time,e1 [µV],e2\n0,1500,-2\n1,2250,-3\n2,1750,-4.5\n".encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode()),
    "a zip": zipped({"logs/": "", "logs/may.csv": PLAIN, "__MACOSX/logs/._may.csv": "x", "README.txt": "Basil"}),
    "units in cells": "time,e1,e2\n0 s,1.5 mV,−2mV\n1 s,2250 uV,−3mV\n2 s,1.75 mV,−4.5mV\n",
    "LabChart": (
        "Interval=\t1 s\nExcelDateTime=\t4.6143e+04\t01/05/2026 08:00:00\nTimeFormat=\tStartOfBlock\nDateFormat=\t\n"
        "ChannelTitle=\tChannel 1\tChannel 2\nRange=\t10.000 V\t200.00 mV\n"
        "0\t0.0015\t-2\n1\t0.00225\t-3\t#* cut 2 \n2\t0.00175\t-4.5\n"
    ),
    "LabVIEW": (
        "LabVIEW Measurement\t\nSamples\t3\t3\t\nDate\t2026/05/01\t2026/05/01\t\nY_Unit_Label\tVolts\tmV\t\n"
        "X_Value\tUpper\tLower\tComment\n0\t0,0015\t-2\n1\t0,00225\t-3\n2\t0,00175\t-4,5\n"
    ),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in PLAIN.split()),
    "a header with other separators": "time, e1, e2\n0\t1.5\t-2\n1\t2.25\t-3\n2\t1.75\t-4.5\n",
    "an unnamed mark in every row": "time,e1,e2\n0,1.5,-2,ok\n1,2.25,-3,ok\n2,1.75,-4.5,ok\n",
    "an accountant's minus": "time,e1,e2\n0,1.5,(2)\n1,2.25,3-\n2,1.75,(4.5)\n",
    "Spike2": '"Time","1 Upper","2 Lower"\n0.00000,1.5,-2\n1.00000,2.25,-3\n2.00000,1.75,-4.5\n',
    "PicoLog": (
        '"","Channel 1 Ave. (V)","Differential 3 - 4 Ave. (mV)"\n'
        '"00:00:00","0.0015","-2"\n"00:00:01","0.00225","-3"\n"00:00:02","0.00175","-4.5"\n'
    ),
    "channels named by number": "time,1,2\n0,1.5,-2\n1,2.25,-3\n2,1.75,-4.5\n",
    "serial monitor": (
        "00:00:00.000 -> ets Jun  8 2016 00:22:57\n00:00:00.000 -> e1,e2\n"
        "00:00:00.000 -> 1.5,-2\n00:00:01.000 -> 2.25,-3\n00:00:02.000 -> 1.75,-4.5\n"
    ),
    "serial plotter": "00:00:00.000 -> e1:1.5,e2:-2\n00:00:01.000 -> e1:2.25,e2:-3\n00:00:02.000 -> e1:1.75,e2:-4.5\n",
    "a label a line": "".join(
        f"millis = {n}000\nLeaf: {a} mV\nStem: {b} mV\n---\n" for n, a, b in zip("012", E1, E2, strict=True)
    ),
    "JSON Lines": "".join(f'{{"t": {n}, "mv": {{"a": {E1[n]}, "b": {E2[n]}}}, "ok": true}}\n' for n in range(3))
    + '{"t": 3',
    "a JSON list": "[" + ",".join(f'{{"time": {n}, "e1": {E1[n]}, "e2": {E2[n]}}}' for n in range(3)) + "]",
    "long form": "time,name,value\n" + "".join(f"{n},a,{E1[n]}\n{n},b,{E2[n]}\n" for n in range(3)),
    "long form, by name": "time,name,value\n"
    + "".join(f"{n},{k},{v[n]}\n" for k, v in (("a", E1), ("b", E2)) for n in range(3)),
    "long form, numbered": "time,channel,mV\n" + "".join(f"{n},1,{E1[n]}\n{n},2,{E2[n]}\n" for n in range(3)),
    "JSON by columns": json.dumps({"title": "Fern", "time": [0, 1, 2], "e1": E1, "e2": E2}),
    "pandas' JSON": json.dumps({k: dict(enumerate(v)) for k, v in (("time", range(3)), ("e1", E1), ("e2", E2))}),
    "pandas' split JSON": json.dumps({"columns": ["time", "e1", "e2"], "data": [list(row.values()) for row in ROWS]}),
    "JSON with a key for each row": json.dumps({"log": {f"-Nk{row['time']}": row for row in ROWS}}, indent=2),
    "indented objects, appended": "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
    "printed dicts": "".join(f"{row | {'ok': True, 'note': None}}\n" for row in ROWS),
    "printed tuples": "".join(f"{tuple(row.values())}\n" for row in ROWS),
    "printed bytes": "time,e1,e2\n" + "".join(f"{n},b'{E1[n]},{E2[n]}\\r\\n'\n" for n in range(3)),
    "JSON lists": json.dumps([list(row.values()) for row in ROWS]),
    "angle brackets": "".join(f"<{line}>\n" for line in PLAIN.split()[1:]),
    "lists of one": "time,e1,e2\n" + "".join(f"{n},[{E1[n]}],[{E2[n]}]\n" for n in range(3)),
    "spare semicolons": PLAIN.replace("\n", ";;\n"),
    "colours": "".join(f"\x1b[0;32m{line}\x1b[0m\n" for line in PLAIN.split()),
    "InfluxDB's annotations": "#datatype,dateTime:RFC3339,double,double\n"
    + "".join(f",{line}\n" for line in PLAIN.replace("time", "_time").split()),
    "long form, no header": "".join(f"{n},e1,{E1[n]}\n{n},e2,{E2[n]}\n" for n in range(3)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows(tmp_path, layout):
    got = read(tmp_path, LAYOUTS[layout])
    assert got.times == [0, 1, 2]
    assert list(got.values.values()) == [E1, E2]
    assert len(got.electrodes) == 2


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (zipped({"may.csv": PLAIN, "june.csv": PLAIN}), "holds 'may.csv', 'june.csv'"),
        (zipped({"may.zip": zipped({"may.csv": PLAIN})}), "packed again"),
        (zipped({"may.csv": PLAIN + "\n" * (8 << 20)}), "200 times"),
        (zipped({"may.csv": PLAIN}).replace(b"may.csv", b"may.txt", 1), "damaged"),
    ],
    ids=range(4),
)
def test_a_zip_that_is_not_one_sound_table_is_refused(tmp_path, content, said):
    with pytest.raises(BadInput, match=said):
        read(tmp_path, content)


def test_home_assistants_history(tmp_path):
    rows = [
        "entity_id,state,last_changed",
        "sensor.fern_battery,97,2026-05-01T00:00:00.000Z",
        "sensor.fern_conductivity,350,2026-05-01T00:00:00.000Z",
        "sensor.fern_moisture,41,2026-05-01T00:00:00.000Z",
        "sensor.fern_moisture,unavailable,2026-05-01T00:10:00.000Z",
        "sensor.fern_moisture,39,2026-05-01T00:20:00.000Z",
        "sensor.fern_temperature,21.5,2026-05-01T00:05:00.000Z",
        "light.kitchen,on,2026-05-01T00:05:00.000Z",
    ]
    got = read(tmp_path, rows)
    assert got.values == {"soil": [41, 39], "temperature": [21.5], "battery": [97], "conductivity": [350]}
    assert got.times == [MAY_FIRST, MAY_FIRST + 300, MAY_FIRST + 1200]
    assert read(tmp_path, [rows[0], *rows[3:6]]).values == {"soil": [41, 39]}


def test_thingspeaks_fields_need_roles_unless_its_json_names_them(tmp_path):
    rows = ["created_at,entry_id,field1,field2", *(f"2026-05-01 00:0{n}:00 UTC,{n + 1},2{n}.5,4{n}" for n in range(3))]
    with pytest.raises(BadInput, match=r"--map ROLE=COLUMN.*field1"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, map=(("soil", "field2"),)).values == {"soil": [40, 41, 42]}
    feed = '{"channel":{"id":9,"field1":"Temp"},"feeds":[{"created_at":"2026-05-01T00:00:00Z","field1":"20.5"}]}'
    assert read(tmp_path, feed).values == {"temperature": [20.5]}


def test_an_arduino_sketchs_sentences(tmp_path):
    rows = [f"Humidity: 4{n}.00%  Temperature: 2{n}.00°C 69.80°F  Heat index: 20.3°C 68.6°F" for n in range(3)]
    got = read(tmp_path, ["DHTxx test!", *rows], rate=0.5)
    assert (got.times, got.values) == ([0, 2, 4], {"temperature": [20, 21, 22], "humidity": [40, 41, 42]})
    logged = [f"2026-05-01 00:00:0{n},250 - INFO - Temp=2{n}.0*C  Soil Moisture=4{n}%" for n in range(3)]
    got = read(tmp_path, logged)
    assert (got.times[0], got.values) == (MAY_FIRST + 0.25, {"soil": [40, 41, 42], "temperature": [20, 21, 22]})


def test_a_workbook_with_dates_percents_and_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the trial"])
    sheet = book.create_sheet("Readings")
    for row in (["Basil"], [], ["Date", "Time", "Moisture", "e1", "Remarks"]):
        sheet.append(row)
    for hour in range(3):
        sheet.append([datetime.date(2026, 5, 1), datetime.time(hour), 0.4 + hour / 100, E1[hour]])
        sheet.cell(sheet.max_row, 3).number_format = "0%"
    book.save(file := io.BytesIO())
    got = read(tmp_path, file.getvalue())
    assert got.times == [MAY_FIRST + 3600 * hour for hour in range(3)]
    assert got.values == {"soil": [40, 41, 42], "e1": E1}
    assert "only 'Readings' was read" in got.warnings
    with pytest.raises(BadInput, match="no sheet 'Data'"):
        read(tmp_path, file.getvalue(), sheet="Data")


def test_a_log_pasted_into_one_column_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for line in PLAIN.split():
        book.active.append([line])
    book.save(file := io.BytesIO())
    assert read(tmp_path, file.getvalue()).values == {"e1": E1, "e2": E2}


def test_labview_without_its_time_column(tmp_path):
    settings = "Samples\t3\t3\t\nY_Unit_Label\tmV\tmV\t\nX0\t0\t0\t\nDelta_X\t1\t1\t\nX_Value\ta\tb\tComment\n"
    rows = "".join(f"\t{E1[n]}\t{E2[n]}\n" for n in range(3))
    assert read(tmp_path, settings + rows, rate=1).values == {"a": E1, "b": E2}


def test_a_row_of_groups_tells_equal_names_apart(tmp_path):
    rows = [",Soil,,Air", "Time,Moisture,Temperature,Temperature", "0,41,17.5,21.5", "1,40,17.5,22.5"]
    got = read(tmp_path, rows)
    assert got.values == {"soil": [41, 40], "temperature": [21.5, 22.5], "soil_temperature": [17.5, 17.5]}


def test_a_workbooks_own_numbers_beside_text_with_decimal_commas(tmp_path):
    book = openpyxl.Workbook()
    for row in (["time", "e1", "temperature", "light"], [0, 1.125, "20,5", "3.383"], [1, 2.375, "21,5", "950"]):
        book.active.append(row)
    book.active["E1"], book.active["E2"], book.active["E3"] = "humidity", "40,5", "41,5"
    book.save(file := io.BytesIO())
    got = read(tmp_path, file.getvalue())
    assert (got.values["e1"], got.values["light"]) == ([1.125, 2.375], [3383, 950])


def test_spoilt_rows_are_skipped_and_named_by_line(tmp_path):
    rows = ["time,e1,e2", *(f"{n},{n}.25,-{n}.25" for n in range(60))]
    rows[5], rows[10], rows[20], rows[30] = "4,4.2", "9,9.2510,10.25,-10.25", "19,ERR,-19.25", "x9,29.25,-29.25"
    got = read(tmp_path, "\n".join(rows)[:-1])
    assert got.values["e1"] == [n + 0.25 for n in range(59) if n not in (4, 9, 19, 29)]
    assert -19.25 in got.values["e2"]
    for said in ("too few cells (line 6)", "columns (line 11)", "'ERR' (line 21)", "read (line 31)", "off (line 61)"):
        assert said in got.warnings


@pytest.mark.parametrize("spoilt", [("4,4.2", "5,5,5,5"), ("4", "5,5,null,5,5"), ("4,4,4,4", "5,5")])
def test_a_short_row_and_a_long_one_do_not_make_up_for_each_other(tmp_path, spoilt):
    rows = [f"{n},{n}.25,-{n}.25" for n in range(60)]
    rows[4:6] = spoilt
    got = read(tmp_path, ["time,e1,e2", *rows])
    assert got.values["e2"] == [-n - 0.25 for n in range(60) if n not in (4, 5)]


@pytest.mark.parametrize(
    ("later", "kept"), [("{n},40.5,21.5,1013", 400), ("{n},1013,40.5,21.5", 300), ("{n},40,5,21,5", 300)]
)
def test_a_column_that_the_logger_added_later_costs_no_rows_unless_it_shifts_the_others(tmp_path, later, kept):
    rows = [*(f"{n},40.5,21.5" for n in range(300)), *(later.format(n=n) for n in range(300, 400))]
    got = read(tmp_path, ["time,soil,temperature", *rows])
    assert got.values == {"soil": [40.5] * kept, "temperature": [21.5] * kept}
    assert "100 rows" in got.warnings


def test_json_items_that_name_themselves(tmp_path):
    line = '{"time": 5, "readings": [{"type": "soil", "value": 41}, {"type": "temperature", "value": 21.5}]}'
    assert read(tmp_path, [line]).values == {"soil": [41], "temperature": [21.5]}
    lines = [f'{{"readings": [{{"type": "soil", "value": 4{n}}}], "time": {n}}}' for n in range(2)]
    assert read(tmp_path, lines).values == {"soil": [40, 41]}


def test_rows_that_leave_off_their_empty_cells(tmp_path):
    rows = ["time,e1,soil", *(f"{n},{n}.5" + ",40" * (n % 4 > 0) for n in range(40))]
    got = read(tmp_path, rows)
    assert (len(got.values["e1"]), len(got.values["soil"])) == (40, 30)


@pytest.mark.parametrize(
    ("rows", "light"),
    [
        (["time;light", "0;1.250,5", "1;12.000"], [1250.5, 12000]),
        (["time;light;temperature", "0;1.250;20,5", "1;950;20,5"], [1250, 950]),
        (["time,light,temperature", '0,"1,250",20.5', "1,950,20.5"], [1250, 950]),
        (["time;light", "0;1\u202f250,5", "1;1'300"], [1250.5, 1300]),
    ],
)
def test_thousands(tmp_path, rows, light):
    assert read(tmp_path, rows).values["light"] == light


@pytest.mark.parametrize(("unit", "last"), [("", "n/a"), ("", "ERR"), (" mV", "")])
def test_three_decimals_are_not_thousands_because_some_cell_is_no_plain_number(tmp_path, unit, last):
    rows = ["time,e1", *(f"{n},26.36{n}{unit}" for n in range(3)), f"3,{last}"]
    assert read(tmp_path, rows).values["e1"] == [26.36, 26.361, 26.362]


@pytest.mark.parametrize("rows", [["time\te1", "0\t1,250", "1\t12,500"], ["time;e1", "0.5;1,250", "1.5;12,500"]])
def test_a_comma_that_could_be_either_is_asked_about(tmp_path, rows):
    with pytest.raises(BadInput, match="--decimal comma"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, decimal="comma").values["e1"] == [1.25, 12.5]
    assert read(tmp_path, rows, decimal="point").values["e1"] == [1250, 12500]


def test_decimal_commas_between_commas_are_refused(tmp_path):
    with pytest.raises(BadInput, match="line 1 names 3 columns, but line 2"):
        read(tmp_path, ["time,e1,e2", *(f"{n},1,5,2,25" for n in range(5))])


def test_one_column_with_decimal_commas(tmp_path):
    assert read(tmp_path, ["e1", "1,5", "2,25"], rate=1).values == {"e1": [1.5, 2.25]}


@pytest.mark.parametrize("label", ["type", "status"])
def test_a_phase_of_an_experiment_is_no_name_of_a_series(tmp_path, label):
    rows = [f"time,{label},e1", *(f"{n},{'light' if n < 5 else 'water'},{n}.5" for n in range(10))]
    assert read(tmp_path, rows).values == {"e1": [n + 0.5 for n in range(10)]}


def test_another_encoding_can_be_named(tmp_path):
    text = "Время;Температура\n0;20,5\n1;21\n".encode("cp1251")
    with pytest.raises(BadInput, match="--encoding"):
        read(tmp_path, text, rate=1)
    assert read(tmp_path, text, encoding="cp1251").values == {"temperature": [20.5, 21]}


def test_rows_of_two_plants_are_not_mixed(tmp_path):
    rows = ["time,plant,e1", *(f"{n},{'ab'[n % 2]},{n}.5" for n in range(6))]
    with pytest.raises(BadInput, match="several plants"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, map=(("electrode", "b e1"),)).values == {"b e1": [1.5, 3.5, 5.5]}

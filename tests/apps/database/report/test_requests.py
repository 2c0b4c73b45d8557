from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.apps.database.databases import team_database
from signoff.apps.database.report.periods import find_period
from signoff.apps.database.report.tokens import find_table
from signoff.apps.database.report.tools import Request, plan_report
from signoff.errors import Problem
from signoff.sources import Sources

TODAY = date(2025, 5, 14)
PERIODS = {
    "2024-01-01 2024-12-31": ["in 2024", "last year", "from 2024", "2024年", "去年"],
    "2024-03-01 2024-03-31": ["March 2024", "2024-03", "2024年3月", "去年三月"],
    "2024-01-01 2024-03-31": ["Q1 2024", "Jan to Mar 2024", "2024年第一季度", "2024年1月到3月"],
    "2023-11-01 2024-02-29": ["from November to February 2024", "between 2023-11-01 and 29/02/2024"],
    "2022-01-01 2024-12-31": ["2022-2024", "2022 to 2024", "2022年至2024年"],
    "2025-04-01 2025-04-30": ["last month", "in April", "上个月"],
    "2024-12-01 2024-12-31": ["in December"],
    "2025-02-15 2025-05-14": ["last 3 months", "past three months", "最近三个月"],
    "2025-04-15 2025-05-14": ["last 30 days", "过去三十天", "近30天"],
    "2025-05-05 2025-05-11": ["last week", "上周"],
    "2025-01-01 2025-05-14": ["YTD"],
    "2024-03-05 None": ["since 5 March 2024", "from March 5, 2024", "after 2024/3/4", "2024年3月5日以来"],
    "None 2023-12-31": ["before 2024", "until 2023", "2024年之前"],
    "None None": ["all time", "全部时间"],
}


@pytest.mark.parametrize("expected", PERIODS)
def test_time_ranges(expected):
    for text in PERIODS[expected]:
        period, _ = find_period(f"outages {text}", TODAY)
        assert " ".join(map(str, period or [])) == expected, text


def test_unclear_ranges_are_not_guessed():
    assert find_period("2021 and 2024", TODAY)[0] is None
    for text in ("since 03/04/2024", "2024-02-30", "2024 to 2022"):
        with pytest.raises(Problem):
            find_period(text, TODAY)


@pytest.fixture(scope="module")
def understand(tmp_path_factory):
    sources = Sources(team="t", folder=tmp_path_factory.mktemp("sample"))

    def plan(request, table=None):
        table = table or find_table(request, team_database(sources).schema())
        return plan_report.function(Request(request=request, table=table), sources)

    return plan


@pytest.mark.parametrize(
    ("request_text", "table", "metrics", "groups"),
    [
        ("Outages: count by month and cause", "outages", "count", "per:month by:cause"),
        ("Monthly number of outages", "outages", "count", "per:month"),
        ("average outage duration per substation", "outages", "avg:duration_minutes", "by:substations.name"),
        (
            "total customers affected by outages, by region",
            "outages",
            "sum:customers_affected",
            "by:substations.region",
        ),
        ("work orders: count, min and max cost by crew", "work_orders", "count min:cost max:cost", "by:crew"),
        ("average hours and cost of work orders, overall", "work_orders", "avg:hours avg:cost", ""),
        ("top 3 crews by cost of work orders", "work_orders", "sum:cost", "by:crew"),
        ("number of crews per quarter in work_orders", "work_orders", "distinct:crew", "per:quarter"),
        ("按月统计停电次数", "outages", "count", "per:month"),
        ("各班组的工单费用合计和平均工时", "work_orders", "sum:cost avg:hours", "by:crew"),
        ("outages by colour", "outages", None, None),
        ("average of parts by category", "parts", None, "by:category"),
    ],
)
def test_requests(understand, request_text, table, metrics, groups):
    plan = understand(request_text)
    said = [" ".join(plan[key]) if key in plan else None for key in ("metrics", "groups")]
    assert [plan["table"], *said] == [table, metrics, groups]
    assert plan["unused"] == ["colour"] * ("colour" in request_text)


def test_values_and_comparisons_become_filters(understand):
    plan = understand("count urgent work orders excluding cancelled and open with cost over 2000 by crew")
    assert [list(each.values()) for each in plan["filters"]] == [
        ["priority", "IN", ["urgent"]],
        ["status", "NOT IN", ["cancelled", "open"]],
        ["cost", ">", ["2000"]],
    ]
    assert (plan["metrics"], plan["groups"], "period" in plan) == (["count"], ["by:crew"], False)


def test_a_near_miss_is_neither_a_filter_nor_a_count(understand):
    plan = understand("total of storme outages")
    assert (plan["filters"], plan["unused"], "metrics" in plan) == ([], ["storme"], False)


WORDS = "count sum by not and cost crew urgent top 0 3 over 2024 to may 按 月 最近 十 年 = last days"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_any_request_gives_a_plan_or_a_reason(understand, words):
    try:
        plan = understand(" ".join(words), "work_orders")
    except Problem as problem:
        assert problem.message
    else:
        assert all(metric.partition(":")[2] in ("", *plan["fields"]) for metric in plan.get("metrics", []))

"""The words of a report request, in English and Chinese."""

import re

KEYWORDS = {
    ("aggregate", "sum"): "sum|total|summed|合计|总和|总计|求和|总",
    ("aggregate", "avg"): "average|avg|mean|平均|平均值|均值",
    ("aggregate", "min"): "min|minimum|lowest|smallest|shortest|最小|最低|最短|最小值",
    ("aggregate", "max"): "max|maximum|highest|largest|longest|peak|最大|最高|最长|最大值",
    ("aggregate", "count"): "count|number of|how many|数量|次数|个数|总数|笔数|条数|计数|多少|数",
    ("bucket", "day"): "day|daily|天|日",
    ("bucket", "week"): "week|weekly|周",
    ("bucket", "month"): "month|monthly|月|月份|月度",
    ("bucket", "quarter"): "quarter|quarterly|季度",
    ("bucket", "year"): "year|yearly|annual|annually|年|年份|年度",
    ("by", ""): "by|per|each|across|按|按照|每|每个|各|各个",
    ("overall", ""): "overall|in total|no grouping|ungrouped|不分组",
    ("not", ""): "not|no|except|excluding|exclude|without|other than|不含|不包括|排除|除了|不是|非",
    ("and", ""): "and|or|和|与|及|或",
    ("verb", ""): "统计|汇总|分组|查看|显示",
    ("filler", ""): (
        "a|an|the|of|for|in|on|at|to|from|with|within|between|during|over|is|are|was|were|be|there|have|had|i|me"
        "|we|us|our|my|you|can|could|may|please|want|need|would|like|make|create|build|give|get|show|draw|plot"
        "|generate|report|chart|graph|table|csv|summary|summarise|summarize|breakdown|broken down|split|group"
        "|grouped|all|only|where|what|how much|trend|row|record|data|due|caused|using|use|as|it|s|did|do"
        "|time range|date range|period|metric|measure|grouping|column|field|时间范围|指标"
        "|请|帮|我|给|要|想|做|出|生成|一个|一份|一下|的|了|在|从|报表|报告|图表|表|趋势|情况|数据|所有|全部|为|是|有|个|内"
    ),
}
_COMPARISONS = {
    ">=": ">=|at least|不少于|至少|大于等于",
    "<=": "<=|at most|不超过|小于等于",
    ">": ">|over|above|more than|greater than|大于|超过|高于",
    "<": "<|under|below|less than|小于|低于",
    "=": "=|equals|等于",
}
OPERATORS = {word: operator for operator, spellings in _COMPARISONS.items() for word in spellings.split("|")}
COMPARISON = re.compile(rf"(?i)({'|'.join(OPERATORS)}) ?(-?\d+(?:,\d{{3}})*(?:\.\d+)?)")
TOP = re.compile(r"(?i)(?:\btop |前 ?)(\d{1,4}|three|five|ten|[一二三四五六七八九十]{1,3})[个名]?")
# Lets a Chinese request reach a schema that is named in English.
GLOSSARY = dict(
    pair.split("=")
    for pair in [
        "停电=outage",
        "工单=work order",
        "备件=part",
        "零件=part",
        "变电站=substation",
        "库存变动=stock movement",
        "库存=quantity",
        "仓库=warehouse",
        "班组=crew",
        "原因=cause",
        "时长=duration",
        "持续时间=duration",
        "工时=hours",
        "费用=cost",
        "成本=cost",
        "受影响=affected",
        "用户=customer",
        "客户=customer",
        "地区=region",
        "区域=region",
        "国家=country",
        "城市=city",
        "类别=category",
        "类型=type",
        "状态=status",
        "优先级=priority",
        "电压=voltage",
        "单价=unit price",
        "价格=price",
        "金额=amount",
        "销售=sale",
        "收入=revenue",
        "订单=order",
        "发票=invoice",
        "产品=product",
        "员工=employee",
        "部门=department",
        "名称=name",
        "日期=date",
        "风暴=storm",
        "暴风雨=storm",
        "熔断器=fuse",
        "已完成=done",
        "已取消=cancelled",
        "紧急=urgent",
    ]
)

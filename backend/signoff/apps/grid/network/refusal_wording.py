"""What the notes say when there is no order, in English and Chinese."""

REFUSAL_WORDING: dict[str, tuple[str, str]] = {
    # Planning
    "needs_target": ("Name a line, a transformer or a bus.", "请指定线路、变压器或母线。"),
    "no_isolation": (
        "{device} cannot be isolated: the model has no switch that can break load between it and {source}."
        " Move its load away (ask to relieve it), and have the operator of that side isolate it.",
        "无法隔离 {device}：模型中它与 {source} 之间没有可带负荷操作的开关。"
        "请先转移其负荷，再由电源侧的调度机构隔离。",
    ),
    "no_safe_order": (
        "The search found no order that stays within limits. The nearest breaks this one:",
        "未找到满足限值的操作方案。最接近的方案存在以下越限：",
    ),
    "no_transfer": (
        "A tie reaches {mw:.3f} MW of the load, but the search found no way to move it within limits.",
        "有 {mw:.3f} MW 负荷可经联络开关转供，但未找到满足限值的方案。",
    ),
    "every_way_feeds_a_fault": (
        "Every way that the search found would close onto a recorded fault. Isolate the fault first.",
        "找到的方案都会合于已记录的故障。请先隔离故障。",
    ),
    "fault_goes_first": (
        "The fault at {target} is on the same supply and not yet isolated. That goes first.",
        "{target} 处的故障与之同属一个电源且尚未隔离，须先处理故障。",
    ),
    "fault_not_located": (
        "The section behind {device} is off, and stays off until the fault is located or repaired."
        " When it is found, say which equipment has it.",
        "{device} 之后的区段已停电，在查明或修复故障前保持停电。查明后请告知故障设备。",
    ),
    "not_repaired": (
        "{device} has a fault. Record its repair first: say “{device} is repaired”.",
        "{device} 有故障。请先记录修复：说“{device} 已修复”。",
    ),
    "not_repaired_behind": (
        "There is a fault behind {device}. "
        "Say which equipment has it, or “the fault behind {device} is repaired”.",
        "{device} 之后有故障。请告知故障设备，或说“{device} 之后的故障已修复”。",
    ),
    "cannot_resupply": (
        "{mw:.3f} MW is off supply, and the search found no safe way to reach it.",
        "{mw:.3f} MW 负荷失电，未找到安全的恢复方案。",
    ),
    "nothing_to_return": (
        "Nothing can go back to normal without undoing open work.",
        "在不影响未结束工作的前提下，没有可恢复的开关。",
    ),
    "open_faults": ("Faults that are not repaired: {devices}.", "尚未修复的故障：{devices}。"),
    "open_work": (
        "Earthed or tagged for work: {devices}. Return each by name once its crew is clear.",
        "已接地或挂牌检修：{devices}。人员撤离后，请逐项指名恢复。",
    ),
    "already_outside_limits": (
        "The network is outside its limits before any switching. Relieve that first, or ask again"
        " “despite existing violations”.",
        "电网在操作前已经越限。请先消除越限，或注明“允许现有越限”后重试。",
    ),
    "shedding_possible": (
        "An order that sheds load stays within limits. Ask again “with load shedding” to draft it.",
        "切除部分负荷可满足限值。如需该方案，请注明“允许甩负荷”后重试。",
    ),
    "nothing_to_do": (
        "No switching is needed: the network is already as asked.",
        "电网已处于所需状态，无需操作。",
    ),
    "nothing_overloaded": (
        "No switching is needed: {device} is at {value:.1f}%, within the limit of {limit:g}%.",
        "无需操作：{device} 负载率为 {value:.1f}%，未超过 {limit:g}% 的限值。",
    ),
    "cannot_energise": (
        "{device} cannot be energised now: faults, tags, earths or open switches keep supply from it."
        " “Return the network to normal” undoes switching that belongs to no open work.",
        "目前无法向 {device} 送电：标示牌、接地线或断开的开关阻断了电源。"
        "如需撤销与未结工作无关的倒闸，请说“电网恢复正常运行方式”。",
    ),
    # Typed orders
    "order_empty": (
        "No step was found. Write steps such as “close Switch 14; open Switch 7”.",
        "未识别到操作步骤。请按“合上开关14；断开开关7”的形式输入。",
    ),
    "order_too_long": ("An order may have at most {limit} steps.", "一张操作票最多 {limit} 步。"),
    "step_unclear": (
        "Step {step} is unclear: “{text}”. Give one action (open, close, tag, untag, prove dead, earth,"
        " remove earth) and its device.",
        "第 {step} 步无法理解：“{text}”。请写明一个操作"
        "（断开、合上、挂牌、摘牌、验电、接地、拆除接地线）及其设备。",
    ),
    "step_device_unclear": (
        "Step {step}: “{text}” names no single device. Did you mean {candidates}?",
        "第 {step} 步：“{text}”无法对应到唯一设备。是否指 {candidates}？",
    ),
    "step_needs_switch": (
        "Step {step}: {device} is not a switch. Name the switch to operate.",
        "第 {step} 步：{device} 不是开关，请写明要操作的开关。",
    ),
}

"""What the notes about field events and open items say, in English and Chinese."""

EVENT_WORDING: dict[str, tuple[str, str]] = {
    # Read-backs
    "recorded_opened": ("{device} was opened in the field.", "{device} 已在现场断开。"),
    "recorded_closed": ("{device} was closed in the field.", "{device} 已在现场合上。"),
    "recorded_trip": ("{device} tripped, and is open.", "{device} 跳闸，处于分位。"),
    "recorded_fault": ("{device} has a fault.", "{device} 发生故障。"),
    "recorded_fault_behind": (
        "There is a fault behind {device}, at a place not yet known.",
        "{device} 之后发生故障，位置尚未查明。",
    ),
    "recorded_defect": (
        "{device} failed to operate. No order will use it until its repair is recorded.",
        "{device} 操作失败。记录修复之前，任何操作票都不会操作它。",
    ),
    "recorded_repair": ("{device} is repaired.", "{device} 已修复。"),
    "recorded_repair_behind": ("The fault behind {device} is repaired.", "{device} 之后的故障已修复。"),
    "nothing_to_repair": ("No fault or defect is recorded for {device}.", "{device} 没有故障或缺陷记录。"),
    "which_repair": (
        "Nothing was recorded: {device} has both a fault and a switching defect. "
        "Say “the fault on {device} is repaired”, or give the event an `of`: `fault` or `defect`.",
        "未作记录：{device} 既有故障，又有操作缺陷。"
        "请说“{device} 故障已修复”，或在事件中用 `of` 指明 `fault` 或 `defect`。",
    ),
    "which_repair_behind": (
        "Nothing was recorded: {device} has both a defect and a fault behind it. "
        "Give the event an `of`: `fault` or `defect`.",
        "未作记录：{device} 本身有缺陷，其后又有故障。请在事件中用 `of` 指明 `fault` 或 `defect`。",
    ),
    "no_defect": (
        "Nothing was recorded: {device} has a fault, and no switching defect. "
        "If that is repaired, say “the fault on {device} is repaired”.",
        "未作记录：{device} 有故障，但没有操作缺陷。如故障已修复，请说“{device} 故障已修复”。",
    ),
    "no_defect_behind": (
        "Nothing was recorded: {device} itself has no defect, and the fault behind it stays. "
        "If that fault is repaired, say “the fault behind {device} is repaired”.",
        "未作记录：{device} 本身没有缺陷记录，其后的故障仍然保留。"
        "如该故障已修复，请说“{device} 之后的故障已修复”。",
    ),
    "only_defect": (
        "Nothing was recorded: {device} failed to operate, but has no fault on it or behind it. "
        "If it operates again, say “{device} is repaired”.",
        "未作记录：{device} 有操作缺陷，但没有故障记录。如已能正常操作，请说“{device} 已修复”。",
    ),
    # What follows from an event
    "fault_located": (
        "This locates the fault behind {behind}: the rest of that section is no longer suspected.",
        "{behind} 之后的故障由此查明，该区段的其余设备不再视为可疑。",
    ),
    "trip_without_fault": (
        "No fault is recorded. If there is one, say “there is a fault behind {device}”, "
        "or name its equipment.",
        "目前没有故障记录。如有故障，请说“{device} 之后有故障”，或指明故障设备。",
    ),
    "repair_moves_nothing": (
        "Switches, earths and tags stay as they are until an order returns them.",
        "开关、接地线和标示牌保持不变，须另拟操作票恢复。",
    ),
    "work_made_live": (
        "DANGER: {devices} is earthed or tagged for work, and is now joined to a source. Warn the crew.",
        "危险：{devices} 已接地或挂牌检修，现与电源相连。请立即通知现场人员。",
    ),
    "fault_made_live": (
        "DANGER: the fault at {device} is joined to a source again.",
        "危险：{device} 处的故障重新与电源相连。",
    ),
    "moved_while_tagged": ("{device} is tagged, and should not have moved.", "{device} 已挂牌，本不应操作。"),
    "loop_closed": ("The network now runs meshed through {device}.", "电网现经 {device} 合环运行。"),
    "found_live": (
        "Treat {device} as live: the record does not show all that feeds it.",
        "请将 {device} 视为带电：记录未反映其全部电源。",
    ),
    # Tags that belong to no work
    "tag_is_newer": (
        "{by} hung a tag on {device} after this order was drafted, so the order may not lift it.",
        "{by} 在本票拟写之后给 {device} 挂牌，本票不得摘除。",
    ),
    "anothers_tag": (
        "The tag that {by} hung on {device} is no part of this work. Have it removed first.",
        "{by} 在 {device} 上挂的标示牌不属于本项工作，请先另行摘除。",
    ),
    "anothers_tag_unnamed": (
        "The tag on {device} is no part of this work. Have it removed first.",
        "{device} 上的标示牌不属于本项工作，请先另行摘除。",
    ),
    "lifts_tag": (
        "Step {step} lifts the tag that {by} hung on {device}. Check with them before you sign.",
        "第 {step} 步将摘除 {by} 在 {device} 上挂的标示牌，签发前请与其确认。",
    ),
    "lifts_tag_unnamed": (
        "Step {step} lifts a tag on {device} that belongs to no work. "
        "Look up who hung it in the shift log, and check with them before you sign.",
        "第 {step} 步将摘除 {device} 上不属于任何工作的标示牌。请在值班日志中查明挂牌人，签发前与其确认。",
    ),
    "own_work_and_loose_tag": (
        "No other work's earth or tag is lifted, but a tag that a person hung is: see the warnings.",
        "未拆除其他工作的接地线和标示牌，但摘除了人工悬挂的标示牌，详见警告。",
    ),
    # Open items
    "open_fault": (
        "{device} has a fault. It is switched off, and not repaired.",
        "{device} 有故障，已停电，尚未修复。",
    ),
    "open_fault_live": ("{device} has a fault that is not yet isolated.", "{device} 有故障，尚未隔离。"),
    "open_fault_behind": (
        "A fault behind {device} is switched off, and not located.",
        "{device} 之后有故障，已停电，位置尚未查明。",
    ),
    "open_fault_behind_live": (
        "A fault behind {device} is neither located nor switched off.",
        "{device} 之后有故障，位置尚未查明，也未停电。",
    ),
    "open_found_live": (
        "{device} tested live, and has not been proved dead since. Treat it as live.",
        "{device} 验电时带电，此后尚未验明无电，请视为带电。",
    ),
    "open_earth": ("{device} is earthed.", "{device} 已接地。"),
    "open_tag": ("{device} is tagged.", "{device} 已挂牌。"),
    "open_tag_for": ("{device} is tagged for the work on {held}.", "{device} 因 {held} 检修而挂牌。"),
    "off_normal_open": ("{device} is open, and normally closed.", "{device} 在分位，正常为合位。"),
    "off_normal_closed": ("{device} is closed, and normally open.", "{device} 在合位，正常为分位。"),
}

"""What each note says, in English and Chinese."""

WORDING: dict[str, tuple[str, str]] = {
    # The network
    "not_converged": (
        "The power flow does not converge: the network cannot carry this load, or its data is wrong.",
        "潮流计算不收敛：电网可能无法承载该负荷，或数据有误。",
    ),
    "unknown_device": ("This network has no {device}.", "电网中没有 {device}。"),
    "state_mismatch": (
        "The recorded state names {device}, which this network does not have.",
        "已记录的运行状态包含 {device}，但当前电网中没有该设备。",
    ),
    "dc_lines": (
        "DC lines carry their scheduled power and control no voltage.",
        "直流线路按计划功率输送，不参与电压控制。",
    ),
    "dc_converters": (
        "DC converters carry their scheduled power, whatever happens at the other end.",
        "直流换流器按计划功率输送，不随对端变化。",
    ),
    "at_reactive_limit": (
        "{device} is at its reactive limit in the file's solution, and is kept there.",
        "{device} 在文件的潮流解中已达无功限值，计算中保持该值。",
    ),
    "as_solved": (
        "{device} keeps the reactive power that it has in the file's solution.",
        "{device} 的无功功率保持为文件潮流解中的数值。",
    ),
    "beyond_line": (
        "The file puts {device} beyond the end of {line}, so that line is not divided there.",
        "文件中 {device} 的位置超出了 {line} 的长度，该线路未在此处分段。",
    ),
    "tap_unused": (
        "{device} has the tap position {position:g} but no tap_changer_type, so it is solved at its neutral"
        " tap, as in pandapower. To use the position, set that column to Ratio.",
        "{device} 的分接头位置为 {position:g}，但未填写 tap_changer_type，"
        "因此与 pandapower 一样按中间档位计算。如需采用该位置，请将此列设为 Ratio。",
    ),
    "remote_control": (
        "{device} controls a distant bus. After switching or an outage, it holds its own voltage instead.",
        "{device} 控制远端母线电压；倒闸或停运后，按保持其机端电压计算。",
    ),
    "slack_chosen": (
        "The file names no slack, so {device} is used.",
        "文件未指定平衡节点，已采用 {device}。",
    ),
    "overload": (
        "{device} is loaded to {value:.1f}%, above the limit of {limit:g}%.",
        "{device} 负载率为 {value:.1f}%，超过 {limit:g}% 的限值。",
    ),
    "undervoltage": (
        "{device} is at {value:.4f} pu, below the limit of {limit:g} pu.",
        "{device} 电压为 {value:.4f} pu，低于 {limit:g} pu 的下限。",
    ),
    "overvoltage": (
        "{device} is at {value:.4f} pu, above the limit of {limit:g} pu.",
        "{device} 电压为 {value:.4f} pu，高于 {limit:g} pu 的上限。",
    ),
    # Steps
    "step_open": ("Open {device}", "断开 {device}"),
    "step_close": ("Close {device}", "合上 {device}"),
    "step_tag": ("Tag {device}: do not operate", "在 {device} 挂牌：禁止操作"),
    "step_untag": ("Remove the tag from {device}", "取下 {device} 的标示牌"),
    "step_tag_generator": (
        "Disconnect and tag {device} against back-feed",
        "解列 {device} 并挂牌，防止反送电",
    ),
    "step_untag_generator": ("Remove the tag from {device}", "取下 {device} 的标示牌"),
    "step_prove_dead": ("Prove {device} dead", "对 {device} 验电，确认无电压"),
    "step_earth": ("Earth {device}", "将 {device} 接地"),
    "step_remove_earth": ("Remove the earth from {device}", "拆除 {device} 的接地线"),
    # Rules that held
    "position": ("Each device is operated from its expected position.", "设备均从预期位置开始操作。"),
    "tags": ("No tagged switch is operated.", "未操作挂牌的开关。"),
    "disconnector": ("No disconnector makes or breaks load.", "未带负荷拉合隔离开关。"),
    "bay_sequence": ("Breaker and disconnectors are operated in order.", "断路器与隔离开关的操作顺序正确。"),
    "earthing": (
        "Only equipment that is isolated and proved dead is earthed, and nothing closes onto an earth.",
        "仅对已隔离并验明无电的设备接地，且未带接地线合闸。",
    ),
    "backfeed": ("No generator can feed the earthed zone.", "没有电源能向接地区域反送电。"),
    "limits": ("Loadings and voltages are within limits.", "负载率和电压均在限值内。"),
    "limits_no_worse": (
        "No limit is newly broken, and no existing violation gets worse.",
        "未产生新的越限，原有越限也未加重。",
    ),
    "supply": ("No load is dropped without being declared.", "没有未声明的失电负荷。"),
    "radial": ("The order leaves no new loop.", "操作结束后没有新增环网。"),
    "goal": ("The order reaches its goal.", "操作票达到了操作目的。"),
    "unchanged": ("The network is as the order expects.", "电网状态与操作票预期一致。"),
    # Rules that broke
    "no_steps": ("The order has no steps.", "操作票中没有步骤。"),
    "wrong_device": ("This step cannot be done on {device}.", "该操作不适用于 {device}。"),
    "already_open": ("{device} is already open.", "{device} 已处于断开位置。"),
    "already_closed": ("{device} is already closed.", "{device} 已处于合闸位置。"),
    "already_earthed": ("{device} is already earthed.", "{device} 已接地。"),
    "not_earthed": ("{device} has no earth to remove.", "{device} 上没有接地线。"),
    "not_tagged": ("{device} has no such tag to remove.", "{device} 上没有该标示牌。"),
    "tagged": ("{device} is tagged and must not be operated.", "{device} 已挂牌，禁止操作。"),
    "tag_guards_earth": (
        "The tag on {device} guards {earthed}, which is still earthed.",
        "{device} 的标示牌用于保护 {earthed}，而该设备仍处于接地状态。",
    ),
    "disconnector_under_load": (
        "{device} is a disconnector, and would make or break load.",
        "{device} 是隔离开关，不得带负荷拉合。",
    ),
    "breaker_first": (
        "{device} may be operated only while its breaker, {breaker}, is open.",
        "须在断路器 {breaker} 断开时才能操作 {device}。",
    ),
    "line_side_first": (
        "Open the line-side disconnector {other} before the bus-side disconnector {device}.",
        "应先拉开线路侧隔离开关 {other}，再拉开母线侧隔离开关 {device}。",
    ),
    "bus_side_first": (
        "Close the bus-side disconnector {other} before the line-side disconnector {device}.",
        "应先合上母线侧隔离开关 {other}，再合上线路侧隔离开关 {device}。",
    ),
    "still_live": ("{device} is live.", "{device} 仍然带电。"),
    "not_proved_dead": ("{device} must be proved dead before it is earthed.", "{device} 接地前必须先验电。"),
    "closes_onto_earth": (
        "Closing {device} would energise {earthed}, which is earthed.",
        "合上 {device} 将向已接地的 {earthed} 送电。",
    ),
    "breaks_isolation": (
        "{device} isolates {earthed}, which is earthed, and must stay open.",
        "{device} 用于隔离已接地的 {earthed}，必须保持断开。",
    ),
    "closes_onto_work": (
        "{device} isolates {held}, which is tagged out for work, and must stay open.",
        "{device} 用于隔离已挂牌检修的 {held}，必须保持断开。",
    ),
    "closes_onto_fault": (
        "Closing {device} would energise the fault on {target}.",
        "合上 {device} 将向故障设备 {target} 送电。",
    ),
    "generation_not_secured": (
        "{generators} can feed back into {device}. Disconnect and tag them before earthing.",
        "{generators} 可能向 {device} 反送电，接地前须将其解列并挂牌。",
    ),
    "opens_before_tie": (
        "Opening {device} cuts {mw:.3f} MW that could stay supplied. Close a tie first: {ties}.",
        "断开 {device} 将使本可保持供电的 {mw:.3f} MW 负荷失电。应先合上联络开关：{ties}。",
    ),
    "undeclared_loss": (
        "The order would lose {mw:.3f} MW, but declares {declared:.3f} MW.",
        "操作将损失 {mw:.3f} MW 负荷，而操作票声明的是 {declared:.3f} MW。",
    ),
    "ends_meshed": (
        "The order leaves a loop closed through {device}; it must end radial.",
        "操作结束后经 {device} 形成环网，必须恢复辐射状运行。",
    ),
    "target_live": ("{device} is still live at the end.", "操作结束后 {device} 仍然带电。"),
    "target_dead": ("{device} is still dead at the end.", "操作结束后 {device} 仍未带电。"),
    "network_changed": (
        "The network file has changed since the order was drafted.",
        "拟票后电网文件已发生变化。",
    ),
    "device_changed": (
        "{devices} changed since the order was drafted.",
        "拟票后 {devices} 的状态已发生变化。",
    ),
    # Warnings
    "load_lost": ("{mw:.3f} MW loses supply: {loads}.", "{mw:.3f} MW 负荷将失电：{loads}。"),
    "load_interrupted": (
        "{mw:.3f} MW is interrupted, then restored by a later step.",
        "{mw:.3f} MW 负荷将短时停电，随后恢复。",
    ),
    "generation_in_zone": (
        "Generation in the dead section can feed back: {generators}.",
        "停电区域内的电源可能反送电：{generators}。",
    ),
    "parallels_sources": (
        "Step {step} parallels {sources}. The flow uses the file's angles: confirm the real ones first.",
        "第 {step} 步将使 {sources} 合环。潮流计算采用文件中的相角，操作前请核实实际相角差。",
    ),
    "existing_violations": (
        "The network has {count} violations that are not this order's doing; {remaining} remain at the end.",
        "电网原有 {count} 处越限，操作结束后仍有 {remaining} 处。",
    ),
    "left_off_normal": ("Still off their normal position: {devices}.", "仍未恢复正常位置：{devices}。"),
    "unchecked_protection": ("Protection settings and fault levels", "继电保护定值与短路电流"),
    "unchecked_synchronism": ("Synchronism across open points", "开环点两侧的同期条件"),
    "unchecked_phasing": ("Phasing", "相序与相位"),
    "unchecked_access": ("Access to live bays", "防止误入带电间隔"),
    # Why there is no order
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
        "{device} cannot be energised now: tags, earths or open switches keep supply from it.",
        "目前无法向 {device} 送电：标示牌、接地线或断开的开关阻断了电源。",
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

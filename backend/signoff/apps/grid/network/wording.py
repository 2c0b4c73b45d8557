"""What each note says, in English and Chinese."""

from signoff.apps.grid.network.event_wording import EVENT_WORDING
from signoff.apps.grid.network.refusal_wording import REFUSAL_WORDING

WORDING: dict[str, tuple[str, str]] = {
    **EVENT_WORDING,
    **REFUSAL_WORDING,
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
    "not_a_switch": ("{device} is not a switch.", "{device} 不是开关。"),
    "needs_fault_place": (
        "A fault is on a line, a transformer or a bus, or behind a switch. {device} is none of these.",
        "故障须位于线路、变压器、母线上，或某个开关之后，而 {device} 不属于其中任何一种。",
    ),
    "no_side_behind": (
        "Neither side of {device} is fed through it alone. Name the equipment that has the fault.",
        "{device} 两侧均非仅由它供电，无法判断故障在哪一侧。请指明故障设备。",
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
    "faults": ("Nothing closes onto a recorded fault.", "未向已记录的故障合闸。"),
    "secured": (
        "Every switch around the earthed zone is open and tagged.",
        "接地区域四周的开关均已断开并挂牌。",
    ),
    "own_work": ("Only this work's own earth and tags are lifted.", "仅拆除本项工作的接地线和标示牌。"),
    "limits_where_rated": (
        "Voltages are within limits, and so are loadings where the file gives a rating.",
        "电压在限值内；文件给出额定值的设备，负载率也在限值内。",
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
    "defective": (
        "{device} failed to operate, and must not be used until its repair is recorded.",
        "{device} 曾操作失败，记录修复之前不得操作。",
    ),
    "anothers_work": (
        "This step on {device} would undo the work on {held}, which needs a return order of its own.",
        "对 {device} 的这一步将解除 {held} 的安全措施，该设备须另拟恢复操作票。",
    ),
    "anothers_switching": (
        "Another order put {device} in its position, and this return must leave it there.",
        "{device} 的位置由另一张操作票确定，本恢复操作票不得改变。",
    ),
    "not_isolated": (
        "{device} is not isolated: "
        "closed switches join it to a source, although the file calls it out of service.",
        "{device} 尚未隔离：虽然文件中为停运，但仍经合位开关与电源相连。",
    ),
    "zone_not_secured": (
        "Tag {switches} for the work on {device} before earthing it.",
        "{device} 接地前，须先为该项工作在 {switches} 挂牌。",
    ),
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
    "closes_onto_fault_behind": (
        "Closing {device} would energise the fault behind {target}, which has not been located.",
        "合上 {device} 将向 {target} 之后尚未查明的故障送电。",
    ),
    "fault_still_live": (
        "Closing {device} would close onto the fault on {target}, which is not yet isolated. "
        "Isolate it first.",
        "{target} 的故障尚未隔离，合上 {device} 将合于故障。请先隔离故障。",
    ),
    "fault_still_live_behind": (
        "Closing {device} would close onto the fault behind {target}, which is not yet isolated. "
        "Isolate it first.",
        "{target} 之后的故障尚未隔离，合上 {device} 将合于故障。请先隔离故障。",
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
    "load_still_off": ("{mw:.3f} MW stays off supply: {loads}.", "{mw:.3f} MW 负荷仍未恢复供电：{loads}。"),
    "fault_left_live": (
        "The fault at {device} is still joined to a source at the end. "
        "It needs an order of its own, or, where"
        " the model has no switch on that side, the operator of the source.",
        "操作结束后 {device} 处的故障仍与电源相连。"
        "须另拟操作票隔离；若模型中该侧没有开关，须由电源侧的调度机构隔离。",
    ),
    "no_breaker": (
        "The model has no breaker for a fault at {device}, so the order opens the nearest switches."
        " Make sure first that protection has cleared the fault.",
        "模型中没有切除 {device} 处故障的断路器，操作票改为断开最近的开关。操作前须确认故障已被保护切除。",
    ),
    "recloses_after_trip": (
        "{device} tripped, and no fault is on the record. Make sure of the cause before closing it.",
        "{device} 曾跳闸，目前没有故障记录。合闸前请查明原因。",
    ),
    "transformer_left_out": (
        "Less redundancy: {devices} carried load before, and is out at the end.",
        "冗余降低：{devices} 原在运行，操作结束后退出。",
    ),
    "less_redundancy": (
        "Less redundancy: {mw:.3f} MW that had a second way of supply has none at the end.",
        "冗余降低：原有第二路电源的 {mw:.3f} MW 负荷，操作结束后只剩一路。",
    ),
    "status_is_switch": (
        "The model has no switches at its branches, so a branch's status is its switch: to open, close or tag"
        " a branch is to do so at all of its ends.",
        "模型中支路没有开关，以支路的投退状态代替开关：断开、合上或挂牌某条支路，指对其各端均如此操作。",
    ),
    "unrated_branches": (
        "Loading where the file gives no rating: {devices}",
        "文件未给出额定值的设备的负载率：{devices}",
    ),
    "unrated_switches": (
        "Current through switches with no rating: {devices}",
        "无额定值的开关的电流：{devices}",
    ),
    "left_off_normal": ("Still off their normal position: {devices}.", "仍未恢复正常位置：{devices}。"),
    "unchecked_protection": ("Protection settings and fault levels", "继电保护定值与短路电流"),
    "unchecked_synchronism": ("Synchronism across open points", "开环点两侧的同期条件"),
    "unchecked_phasing": ("Phasing", "相序与相位"),
    "unchecked_access": ("Access to live bays", "防止误入带电间隔"),
    "signing_records": ("Signing also records a fault at {device}.", "签发的同时将记录 {device} 处的故障。"),
    "signing_suspends": ("Signing suspends order {order}.", "签发后操作票 {order} 将暂停执行。"),
}

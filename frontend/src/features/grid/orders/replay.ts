import { type Device, devicesOf, type Scene, withDevices } from "../map/scene";
import type { Positions, Step } from "./order";

const closedIn = ({ switches, branches }: Positions, device: Device) =>
  (device.layer === "switch" ? switches[device.id] : branches?.[device.key]) ?? device.normally_closed;

/** Whether any switch has moved since an order was drafted on these positions. */
export const hasMoved = (scene: Scene, start: Positions) =>
  devicesOf(scene).some((device) => device.closed !== closedIn(start, device));

/** The network after these steps. What was not calculated for that moment is shown as unknown. */
export function afterSteps(scene: Scene, start: Positions, steps: Step[]): Scene {
  const closed = new Map<string, boolean>();
  const earths = new Set(start.earths);
  let tags = start.tags;
  for (const { action, key, holder } of steps) {
    if (action === "open" || action === "close") closed.set(key, action === "close");
    if (action === "earth") earths.add(key);
    if (action === "remove_earth") earths.delete(key);
    if (action === "tag") tags = [...tags, { device: key, holder }];
    if (action === "untag")
      tags = tags.filter((tag) => tag.device !== key || (holder && tag.holder !== holder));
  }
  const last = steps.at(-1);
  const [dead, tagged] = [new Set(last?.dead), new Set(tags.map(({ device }) => device))];
  const moved = hasMoved(scene, start);
  return withDevices(scene, (device) => ({
    ...device,
    ...(device.closed !== undefined && { closed: closed.get(device.key) ?? closedIn(start, device) }),
    energised: last ? !dead.has(device.key) : device.energised,
    earthed: earths.has(device.key),
    tagged: tagged.has(device.key),
    loading_percent: last?.loadings[device.key] ?? (moved ? null : device.loading_percent),
    vm_pu: moved || closed.size ? null : device.vm_pu,
  }));
}

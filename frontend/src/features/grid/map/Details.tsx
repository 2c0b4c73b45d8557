import { cellText } from "../../../components/csv";
import { Badge } from "../../../components/Feedback";
import { useLanguage } from "../../../i18n";
import { formatMoment } from "../../../i18n/time";
import { megawatts, percent, perUnit } from "../figures";
import type { Device, Shape, Warning } from "./scene";
import { useMapText } from "./text";

type Row = [label: string, value: string | false | null | undefined];

function Rows({ rows }: { rows: Row[] }) {
  const given = rows.filter(([, value]) => value);
  if (!given.length) return null;
  return (
    <dl>
      {given.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function DeviceState({ device }: { device: Device }) {
  const t = useMapText();
  return (
    <span className="device-state">
      {device.layer === "switch" ? (
        <Badge>{device.closed ? t.closed : t.open}</Badge>
      ) : (
        <Badge tone={device.energised ? "info" : "neutral"}>{device.energised ? t.live : t.marks.dead}</Badge>
      )}
      {device.closed !== device.normally_closed && <Badge tone="warn">{t.offNormal}</Badge>}
      {device.earthed && <Badge tone="ok">{t.marks.earthed}</Badge>}
      {device.tagged && <Badge tone="danger">{t.marks.tagged}</Badge>}
      {device.faulted && (
        <Badge tone="danger">{device.layer === "switch" ? t.faultBehind : t.marks.faulted}</Badge>
      )}
      {device.suspected && <Badge tone="danger">{t.marks.suspected}</Badge>}
      {device.tripped && <Badge tone="danger">{t.tripped}</Badge>}
      {device.defective && <Badge tone="danger">{t.defective}</Badge>}
    </span>
  );
}

function DeviceDetails({ device }: { device: Device }) {
  const t = useMapText();
  const types: Record<string, string> = {
    CB: t.breaker,
    LBS: t.loadSwitch,
    LS: t.loadSwitch,
    DS: t.disconnector,
  };
  const { energised, loading_percent, vm_pu, vn_kv, load_mw } = device;
  return (
    <>
      <span className="eyebrow">
        {device.overhead ? t.overhead : (types[device.type ?? ""] ?? t.kinds[device.layer])}
      </span>
      <strong>{device.name}</strong>
      <DeviceState device={device} />
      <Rows
        rows={[
          [t.colourings.loading, energised && loading_percent != null && percent(loading_percent)],
          [t.colourings.voltage, energised && vm_pu != null && perUnit(vm_pu)],
          [t.rated, vn_kv ? `${vn_kv} kV` : null],
          [t.load, load_mw ? megawatts(load_mw) : null],
        ]}
      />
    </>
  );
}

function WarningDetails({ warning }: { warning: Warning }) {
  const t = useMapText();
  const language = useLanguage();
  return (
    <>
      <span className="eyebrow">{warning.sample ? t.sample : t.marks.warning}</span>
      <strong>{warning.event}</strong>
      {warning.headline && <p>{warning.headline}</p>}
      <Rows
        rows={[
          [t.severity, t.severities[warning.severity] ?? warning.severity],
          [t.from, formatMoment(warning.starts, language)],
          [t.until, warning.ends && formatMoment(warning.ends, language)],
        ]}
      />
    </>
  );
}

export function Details({ shape: { device, warning, own } }: { shape: Shape }) {
  if (device) return <DeviceDetails device={device} />;
  if (warning) return <WarningDetails warning={warning} />;
  const { name, ...rest } = own?.properties ?? {};
  return (
    <>
      <span className="eyebrow">{own?.layer}</span>
      <strong>{cellText(name)}</strong>
      <Rows rows={Object.entries(rest).map(([label, value]) => [label, cellText(value)])} />
    </>
  );
}

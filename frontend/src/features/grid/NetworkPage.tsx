import { NotebookPen } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { useMe } from "../../api/queries";
import { Button } from "../../components/Button";
import { Banner } from "../../components/Feedback";
import { Filter, SearchBox } from "../../components/inputs";
import { Page } from "../../components/Page";
import { RecordEvent } from "./events/RecordEvent";
import { useEventText } from "./events/text";
import { extremes, Figure, Figures, megawatts, percent, voltageRange } from "./figures";
import { DeviceState } from "./map/Details";
import { type Colouring, isOverloaded, voltageMark } from "./map/marks";
import { NetworkMap } from "./map/NetworkMap";
import { type Device, devicesOf, type Scene, type Shape } from "./map/scene";
import { useMapText } from "./map/text";
import { useNetwork } from "./network";
import { useText } from "./text";

const FIRST_ROWS = 6;
const MORE_ROWS = 50;

function Summary({ scene }: { scene: Scene }) {
  const t = useText();
  const devices = devicesOf(scene);
  const load = (energised: boolean) =>
    devices.reduce((sum, device) => sum + (device.energised === energised ? (device.load_mw ?? 0) : 0), 0);
  const live = devices.filter(({ energised }) => energised);
  const [, highest] = extremes(live.map((device) => device.loading_percent));
  const [low, high] = extremes(live.map((device) => device.vm_pu));
  const marks = live.filter(({ layer }) => layer === "bus").map(voltageMark);
  return (
    <Figures>
      <Figure label={t.load}>{megawatts(load(true))}</Figure>
      <Figure label={t.lost} alarm={load(false) > 0}>
        {megawatts(load(false))}
      </Figure>
      <Figure label={t.highestLoading} alarm={live.some(isOverloaded)}>
        {percent(highest)}
      </Figure>
      <Figure label={t.voltages} alarm={marks.includes("lowVoltage") || marks.includes("highVoltage")}>
        {voltageRange(low, high)}
      </Figure>
    </Figures>
  );
}

interface ListProps {
  title: string;
  shapes: Shape[];
  /** Said when there are none. Without it, an empty list is left out. */
  empty?: string;
  onPick(id: string): void;
}

const isAbnormal = (device: Device) =>
  device.closed !== device.normally_closed || device.tagged || device.earthed || device.faulted;

function ShapeList({ title, shapes, empty, onPick }: ListProps) {
  const t = useText();
  const [shown, setShown] = useState(FIRST_ROWS);
  if (!shapes.length && !empty) return null;
  return (
    <section aria-label={title}>
      <h2 className="eyebrow">{title}</h2>
      {!shapes.length && <p className="muted small">{empty}</p>}
      <ul className="plain-list">
        {shapes.slice(0, shown).map(({ id, device, warning }) => (
          <li key={id}>
            <button type="button" onClick={() => onPick(id)}>
              <span>{device?.name ?? warning?.event}</span>
              {device &&
                (device.energised && device.loading_percent != null && !isAbnormal(device) ? (
                  percent(device.loading_percent)
                ) : (
                  <DeviceState device={device} />
                ))}
            </button>
          </li>
        ))}
      </ul>
      {shapes.length > shown && (
        <Button small variant="quiet" onClick={() => setShown(shown + MORE_ROWS)}>
          {t.showMore(shapes.length - shown)}
        </Button>
      )}
    </section>
  );
}

const folded = (name: string) => name.normalize("NFKC").toLowerCase().replace(/\s+/g, "");

function Lists({ scene, onPick }: { scene: Scene; onPick(id: string): void }) {
  const t = useText();
  const { kinds } = useMapText();
  const [search, setSearch] = useState("");
  const where = (test: (device: Device) => unknown) =>
    scene.shapes.filter(({ device }) => device && test(device));
  // "线路5" finds "Line 5": the kind in the reader's language, with the number in the name.
  const isSought = ({ name, layer }: Device) =>
    folded(name).includes(search) || folded(kinds[layer] + name.replace(/^\D+/, "")).startsWith(search);
  const loading = ({ device }: Shape) => device?.loading_percent ?? 0;
  const nameLength = ({ device }: Shape) => device?.name.length ?? 0;
  return (
    <div className="network-lists">
      <SearchBox label={t.find} onSearch={(text) => setSearch(folded(text))} />
      {search ? (
        <ShapeList
          key={search}
          title={t.found}
          empty={t.noMatch}
          shapes={where(isSought).sort((a, b) => nameLength(a) - nameLength(b))}
          onPick={onPick}
        />
      ) : (
        <>
          <ShapeList
            title={t.faults}
            shapes={where((device) => device.faulted || device.defective)}
            onPick={onPick}
          />
          <ShapeList
            title={t.offNormal}
            empty={t.allNormal}
            shapes={where(
              (device) => device.closed !== device.normally_closed || device.tagged || device.earthed,
            )}
            onPick={onPick}
          />
          <ShapeList
            title={t.warnings}
            shapes={scene.shapes.filter(({ warning }) => warning)}
            onPick={onPick}
          />
          <ShapeList
            title={t.mostLoaded}
            shapes={where((device) => device.loading_percent).sort((a, b) => loading(b) - loading(a))}
            onPick={onPick}
          />
          <ShapeList
            title={t.openPoints}
            shapes={where((device) => device.closed === false)}
            onPick={onPick}
          />
        </>
      )}
    </div>
  );
}

/** `id` is a device to start at, such as "line:12". */
export default function NetworkPage({ id }: { id?: string }) {
  const t = useText();
  const { colourings } = useMapText();
  const network = useNetwork().data;
  const [colouring, setColouring] = useState<Colouring>("loading");
  const { recordEvent } = useEventText();
  const mayRecord = useMe().role !== "auditor";
  const [recording, setRecording] = useState(false);
  const linked = useMemo(() => (id ? { id } : undefined), [id]);
  const [located, setLocated] = useState<{ id: string }>();
  const board = useRef<HTMLDivElement>(null);
  const locate = (id: string) => {
    setLocated({ id });
    board.current?.firstElementChild?.scrollIntoView({ block: "nearest" });
  };
  const actions = (
    <>
      <Filter
        label={t.colourBy}
        value={colouring}
        options={Object.entries(colourings)}
        onChange={(value) => setColouring(value as Colouring)}
      />
      {mayRecord && network && (
        <Button icon={NotebookPen} onClick={() => setRecording(true)}>
          {recordEvent}
        </Button>
      )}
    </>
  );
  return (
    <Page title={t.network} summary={network && t.recordedState(network.name)} actions={actions}>
      {network && <Summary scene={network.scene} />}
      {Boolean(network?.notices.length) && (
        <Banner tone="warn" title={t.notices}>
          {network?.notices.join("\n")}
        </Banner>
      )}
      <div className="network-board" ref={board}>
        <NetworkMap colouring={colouring} located={located ?? linked} wheel />
        {network && <Lists scene={network.scene} onPick={locate} />}
      </div>
      {recording && network && (
        <RecordEvent
          scene={network.scene}
          start={(located ?? linked)?.id}
          onRecorded={locate}
          onClose={() => setRecording(false)}
        />
      )}
    </Page>
  );
}

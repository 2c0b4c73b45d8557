import type { LeafletMouseEvent } from "leaflet";
import { Minus, Plus, Scan, X } from "lucide-react";
import { useEffect, useEffectEvent, useId, useRef, useState } from "react";
import { IconButton } from "../../../components/Button";
import { useCommonText } from "../../../components/text";
import { useTheme } from "../../../styles/theme";
import { Details } from "./Details";
import { Legend } from "./Legend";
import type { Colouring } from "./marks";
import { boxOf, type Scene, shapesOf } from "./scene";
import { Surface } from "./surface";
import { useMapText } from "./text";
import "./map.css";

export interface MapProps {
  scene: Scene;
  colouring?: Colouring;
  highlight?: string[];
  /** What the halo means, for the legend. */
  highlightLabel?: string;
  /** Devices to label besides those highlighted. */
  named?: string[];
  /** The map moves to these devices whenever the list changes. With none, it shows everything. */
  focus?: string[];
  /** A device picked outside the map, which moves there and shows its details. A new object picks it again. */
  located?: { id: string };
  /** The scene's box is a view that someone chose, so it needs no margin. */
  exact?: boolean;
  /** The wheel zooms at once. Otherwise it scrolls the page until the map has the focus. */
  wheel?: boolean;
  /** Gives the owner the map, once it has been placed. */
  onReady?(surface: Surface): void;
}

const REACH = { mouse: 8, finger: 18, keyboard: 60 };
const NONE: string[] = [];

export function SceneMap(props: MapProps) {
  const {
    scene,
    colouring = "loading",
    highlight = NONE,
    named = NONE,
    focus = NONE,
    located,
    wheel,
  } = props;
  const t = useMapText();
  const common = useCommonText();
  const theme = useTheme();
  const element = useRef<HTMLDivElement>(null);
  const help = useId();
  const [surface, setSurface] = useState<Surface>();
  const [hovered, setHovered] = useState<{ id: string; side: string }>();
  const [pinned, setPinned] = useState<string>();

  useEffect(() => {
    const made = new Surface(element.current as HTMLElement);
    const { map } = made;
    map.on("mousemove", ({ latlng, containerPoint }: LeafletMouseEvent) => {
      const id = made.shapeAt(latlng, REACH.mouse)?.id;
      const side = containerPoint.x < 280 && containerPoint.y < 200 ? "low" : "";
      setHovered((last) => (last?.id === id && last?.side === side ? last : id ? { id, side } : undefined));
    });
    map.on("mouseout movestart", () => setHovered(undefined));
    map.on("click", ({ latlng }: LeafletMouseEvent) => {
      setHovered(undefined);
      setPinned(
        made.shapeAt(latlng, matchMedia("(pointer: coarse)").matches ? REACH.finger : REACH.mouse)?.id,
      );
    });
    map.on("keydown", ({ originalEvent }) => {
      if (originalEvent.key === "Enter") setPinned(made.shapeAt(map.getCenter(), REACH.keyboard)?.id);
    });
    if (!wheel) {
      map.scrollWheelZoom.disable();
      map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
    }
    setSurface(made);
    return () => made.remove();
  }, [wheel]);

  const frame = (ids: string[]) => {
    const box = boxOf(shapesOf(scene, ids));
    const [left, top, right, bottom] = scene.box;
    // About the room that a few dozen devices take up.
    const context = Math.max(right - left, bottom - top) * Math.sqrt(2 / scene.shapes.length);
    if (box) surface?.fit(box, 44, context);
    else surface?.fit(scene.box, props.exact ? 0 : 24);
  };
  const moveTo = useEffectEvent(frame);
  const ready = useEffectEvent((made: Surface) => props.onReady?.(made));
  // Lists are compared by content, so that fresh figures never move the map from where the person put it.
  const [focusList, highlightList, namedList] = [focus, highlight, named].map((ids) =>
    JSON.stringify(ids),
  ) as [string, string, string];
  useEffect(() => {
    if (surface) moveTo(JSON.parse(focusList));
  }, [surface, focusList]);
  useEffect(() => {
    if (!surface || !located) return;
    moveTo([located.id]);
    setPinned(located.id);
  }, [surface, located]);
  useEffect(() => {
    if (surface) ready(surface);
  }, [surface]);
  // The canvas reads the theme's colours as it paints.
  useEffect(() => {
    const lit: string[] = [...(pinned ? [pinned] : []), ...JSON.parse(highlightList)];
    surface?.show({ scene, colouring, highlight: lit, named: JSON.parse(namedList) });
  }, [surface, scene, colouring, highlightList, namedList, pinned, theme]);

  const held = scene.byId.get(pinned ?? "");
  const pointed = scene.byId.get(hovered?.id ?? "");
  // An area lies under the pointer nearly all the time, so it does not displace what was picked.
  const passing = pointed !== held && !(held && pointed?.form === "area") ? pointed : undefined;
  return (
    <div className="map">
      <div className={`map-stage ${pointed && pointed.form !== "area" ? "pointing" : ""}`}>
        <div
          ref={element}
          className="map-surface"
          role="application"
          aria-label={t.map}
          aria-describedby={help}
        />
        <p id={help} className="map-help">
          {t.keys}
        </p>
        <div className="map-tools">
          <IconButton small icon={Plus} label={t.zoomIn} onClick={() => surface?.map.zoomIn()} />
          <IconButton small icon={Minus} label={t.zoomOut} onClick={() => surface?.map.zoomOut()} />
          <IconButton small icon={Scan} label={t.showAll} onClick={() => frame([])} />
        </div>
        {scene.generated && <p className="map-note">{t.generated}</p>}
        {passing && (
          <div className={`map-details passing ${hovered?.side}`}>
            <Details shape={passing} />
          </div>
        )}
        <div aria-live="polite">
          {held && (
            <div className={`map-details ${passing && !hovered?.side ? "covered" : ""}`}>
              <Details shape={held} />
              <IconButton small icon={X} label={common.close} onClick={() => setPinned(undefined)} />
            </div>
          )}
        </div>
      </div>
      {!scene.converged && <p className="map-alarm tone-warn">{t.diverged}</p>}
      <Legend
        scene={scene}
        colouring={colouring}
        highlightLabel={highlight.length ? props.highlightLabel : undefined}
      />
    </div>
  );
}

import { useMemo } from "react";
import { ErrorBanner, Loading } from "../../../components/Feedback";
import { useNetwork } from "../network";
import { type MapProps, SceneMap } from "./SceneMap";
import type { Scene } from "./scene";

/** The team's network. It holds its place while it loads, so that no button below it moves under the pointer. */
export function NetworkMap({ redraw, ...props }: Omit<MapProps, "scene"> & { redraw?(scene: Scene): Scene }) {
  const { data, error, refetch } = useNetwork();
  const scene = useMemo(() => data && (redraw?.(data.scene) ?? data.scene), [data, redraw]);
  return (
    <div className="stack network-map">
      {error && <ErrorBanner error={error} retry={refetch} />}
      {scene ? <SceneMap scene={scene} {...props} /> : !error && <MapPlaceholder />}
    </div>
  );
}

function MapPlaceholder() {
  return (
    <div className="map map-waiting">
      <Loading />
    </div>
  );
}

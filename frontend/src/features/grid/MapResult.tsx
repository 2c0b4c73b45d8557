import { Download } from "lucide-react";
import { useMemo } from "react";
import { Button } from "../../components/Button";
import { download } from "../../components/download";
import type { ResultProps } from "../feature";
import { SceneMap } from "./map/SceneMap";
import { type Collection, readScene } from "./map/scene";
import { WhileOnScreen } from "./map/WhileOnScreen";
import { useText } from "./text";

export default function MapResult({
  result: { geojson, style },
}: ResultProps<{ geojson: Collection; style?: unknown }>) {
  const t = useText();
  const scene = useMemo(() => readScene(geojson), [geojson]);
  const save = () => download("map.geojson", JSON.stringify(geojson), "application/geo+json");
  return (
    <div>
      <WhileOnScreen>
        <SceneMap
          scene={scene}
          colouring={style === "voltage" || style === "plain" ? style : "loading"}
          exact={Boolean(geojson.bbox)}
        />
      </WhileOnScreen>
      <div className="row muted small">
        {t.features(geojson.features.length)}
        <Button small variant="quiet" icon={Download} className="push" onClick={save}>
          {t.downloadGeojson}
        </Button>
      </div>
    </div>
  );
}

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ApiError, request, withParams } from "../../api/http";
import { queryClient, useMe } from "../../api/queries";
import { useLanguage } from "../../i18n";
import { type Collection, readScene, type Scene } from "./map/scene";

interface Network {
  name: string;
  notices: string[];
  scene: Scene;
  /** The reply as it came, to tell when nothing has changed. */
  body: string;
}

/** After a change to the record. It waits for the orders but not for the map, which may wait for the weather. */
export function refreshRecord() {
  const refresh = (ofMap: boolean) =>
    queryClient.invalidateQueries({
      queryKey: ["live"],
      predicate: ({ queryKey }) => (queryKey[1] === "/api/network") === ofMap,
    });
  void refresh(true);
  return refresh(false);
}

/** The team's network in its recorded state. Every map on screen shares one copy. */
export function useNetwork() {
  const language = useLanguage();
  const whyAbsent = useMe().absent_apps.grid;
  return useQuery({
    queryKey: ["live", "/api/network", { language }],
    queryFn: async ({ client, queryKey }): Promise<Network> => {
      if (whyAbsent) throw new ApiError(409, whyAbsent);
      const body = await (await request(withParams("/api/network", { language }))).text();
      const known = client.getQueryData<Network>(queryKey);
      if (known?.body === body) return known;
      const collection: Collection & Pick<Network, "name" | "notices"> = JSON.parse(body);
      return { name: collection.name, notices: collection.notices, scene: readScene(collection), body };
    },
    structuralSharing: false,
    placeholderData: keepPreviousData,
    staleTime: 2000,
  });
}

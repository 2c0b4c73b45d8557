import { useQuery } from "@tanstack/react-query";
import { getJson } from "../../api/http";
import { useMe } from "../../api/queries";

interface Databases {
  names: string[];
  is_sample: boolean;
}

/** The team's databases. Undefined until they are known, and on a server without the database app. */
export function useDatabases() {
  return useQuery({
    queryKey: ["databases"],
    queryFn: () => getJson<Databases>("/api/databases"),
    enabled: useMe().apps.includes("database"),
    staleTime: 10_000,
  }).data;
}

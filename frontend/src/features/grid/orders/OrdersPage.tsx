import { ClipboardCheck } from "lucide-react";
import { useState } from "react";
import { type Page as Paged, useLive } from "../../../api/queries";
import { Empty, ErrorBanner, Loading } from "../../../components/Feedback";
import { Filter } from "../../../components/inputs";
import { Page } from "../../../components/Page";
import { Pager } from "../../../components/Pager";
import { OrderPage } from "./OrderPage";
import { OrderRow } from "./OrderRow";
import type { OrderSummary } from "./order";
import { useOrderText } from "./text";

const PAGE = 25;

function OrderList() {
  const t = useOrderText();
  const [{ status, offset }, setQuery] = useState({ status: "", offset: 0 });
  const { data, error, refetch } = useLive<Paged<OrderSummary>>("/api/orders", {
    status,
    offset,
    limit: PAGE,
  });
  const ended = (["completed", "stopped", "cancelled"] as const).map(
    (name) => [name, t.statuses[name]] as const,
  );
  const filter = (
    <Filter
      label={t.status}
      value={status}
      options={[["", t.all], ["issued,in_progress,suspended", t.active], ...ended]}
      onChange={(status) => setQuery({ status, offset: 0 })}
    />
  );
  return (
    <Page title={t.orders} summary={t.summary} actions={filter}>
      {error && <ErrorBanner error={error} retry={refetch} />}
      {!data && !error && <Loading />}
      {data?.total === 0 && (
        <Empty icon={ClipboardCheck} title={t.none}>
          {t.noneHelp}
        </Empty>
      )}
      {data && data.items.length > 0 && (
        <ul className="plain-list order-list">
          {data.items.map((order) => (
            <li key={order.number}>
              <OrderRow order={order} />
            </li>
          ))}
        </ul>
      )}
      {data && (
        <Pager
          offset={offset}
          size={PAGE}
          total={data.total}
          onChange={(offset) => setQuery({ status, offset })}
        />
      )}
    </Page>
  );
}

export default function OrdersPage({ id }: { id?: string }) {
  return id ? <OrderPage key={id} path={`/api/orders/${encodeURIComponent(id)}`} /> : <OrderList />;
}

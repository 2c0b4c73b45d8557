import { useLive } from "../../../api/queries";
import { ErrorBanner } from "../../../components/Feedback";
import type { ResultProps } from "../../feature";
import { OrderRow } from "./OrderRow";
import type { Order } from "./order";

/** The message tells how the order stood then; this tells how it stands now, and leads to it. */
export default function OrderResult({ result }: ResultProps<{ order: { number: number } }>) {
  const { data, error, refetch } = useLive<Order>(`/api/orders/${result.order.number}`);
  if (error) return <ErrorBanner error={error} retry={refetch} />;
  return (
    data && (
      <div className="order-list">
        <OrderRow order={data} />
      </div>
    )
  );
}

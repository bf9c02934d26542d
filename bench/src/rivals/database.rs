//! The rivals' tables, and the two designs that use Postgres alone. Those two sell only item 1,
//! and take no address.

use anyhow::Result;
use seckill_domain::OrderId;
use sqlx::{PgConnection, PgPool};

use super::Purchase;

pub const SCHEMA: &str = r#"
    CREATE TABLE items (id integer PRIMARY KEY, stock integer NOT NULL, version integer NOT NULL DEFAULT 0);
    CREATE TABLE orders (
        id bytea PRIMARY KEY, item integer NOT NULL DEFAULT 1, buyer text COLLATE "C" NOT NULL,
        quantity integer NOT NULL DEFAULT 1, price bigint NOT NULL DEFAULT 199900,
        status text NOT NULL DEFAULT 'awaiting_payment', created_at timestamptz NOT NULL DEFAULT now(),
        address text, UNIQUE (buyer, item));"#;

/// The number of orders, of buyers who have one, and of addresses.
pub const COUNT_ORDERS: &str = "SELECT count(*), count(DISTINCT buyer), count(address) FROM orders";

/// An order as the queue carries it. Its id says which item it is for.
pub struct QueuedOrder<'a> {
    pub id: OrderId,
    pub buyer: &'a str,
    pub address: Option<&'a str>,
}

/// False if the buyer has an order already.
async fn insert(connection: &mut PgConnection, purchase: &Purchase) -> Result<bool> {
    let insert =
        sqlx::query("INSERT INTO orders (id, buyer) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    Ok(insert
        .bind(purchase.order.as_bytes())
        .bind(purchase.buyer.as_str())
        .execute(connection)
        .await?
        .rows_affected()
        == 1)
}

pub async fn with_version_column(pool: &PgPool, purchase: &Purchase) -> Result<bool> {
    let mut transaction = pool.begin().await?;
    if !insert(&mut transaction, purchase).await? {
        return Ok(false);
    }
    loop {
        let read = sqlx::query_as("SELECT stock, version FROM items WHERE id = 1");
        let (stock, version): (i32, i32) = read.fetch_one(&mut *transaction).await?;
        if stock == 0 {
            return Ok(false);
        }
        let update = sqlx::query(
            "UPDATE items SET stock = stock - 1, version = version + 1 WHERE id = 1 AND version = $1",
        );
        if update.bind(version).execute(&mut *transaction).await?.rows_affected() == 1 {
            transaction.commit().await?;
            return Ok(true);
        }
    }
}

/// The hot row is touched last, so that its lock is held as briefly as can be.
pub async fn with_conditional_update(pool: &PgPool, purchase: &Purchase) -> Result<bool> {
    let mut transaction = pool.begin().await?;
    let update = sqlx::query("UPDATE items SET stock = stock - 1 WHERE id = 1 AND stock > 0");
    if !insert(&mut transaction, purchase).await?
        || update.execute(&mut *transaction).await?.rows_affected() == 0
    {
        return Ok(false);
    }
    transaction.commit().await?;
    Ok(true)
}

/// Writes orders whose stock was taken in Redis, in one statement. A redelivered one is skipped.
/// It leaves `items` alone, since the stock that is left follows from the orders.
pub async fn write_orders(pool: &PgPool, orders: &[QueuedOrder<'_>]) -> Result<()> {
    let sql = "INSERT INTO orders (id, item, buyer, address)
               SELECT unnest($1::bytea[]), unnest($2::int[]), unnest($3::text[]), unnest($4::text[])
               ON CONFLICT DO NOTHING";
    let insert = sqlx::query(sql)
        .bind(Vec::from_iter(orders.iter().map(|order| *order.id.as_bytes())))
        .bind(Vec::from_iter(orders.iter().map(|order| order.id.stream().0)))
        .bind(Vec::from_iter(orders.iter().map(|order| order.buyer)))
        .bind(Vec::from_iter(orders.iter().map(|order| order.address)));
    Ok(insert.execute(pool).await.map(drop)?)
}

pub async fn stock_of_items(pool: &PgPool) -> Result<Vec<(i32, i32)>> {
    Ok(sqlx::query_as("SELECT id, stock FROM items").fetch_all(pool).await?)
}

pub async fn has_order(pool: &PgPool, order: OrderId) -> Result<bool> {
    Ok(sqlx::query("SELECT FROM orders WHERE id = $1")
        .bind(order.as_bytes())
        .fetch_optional(pool)
        .await?
        .is_some())
}

//! How to read a file of offers, and what importing it would do.

use seckill_domain::{OfferId, Sku, Title};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{NewOffer, OfferPatch, schema};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// The zone of times that have no offset, such as `Asia/Shanghai` or `+08:00`.
    pub time_zone: Option<String>,
    /// The encoding of a CSV file that is not UTF-8, such as `gb18030`.
    pub encoding: Option<String>,
    /// How to read `01/02/2027`: `dmy` or `mdy`.
    pub date_order: Option<String>,
    /// How to read `1.234` and `1,234`: `point` or `comma`.
    pub decimal_mark: Option<String>,
    /// A line for each column that the file calls something else, such as `price=Special Price`.
    pub column: Option<String>,
    /// A line for each column that the file lacks, such as `currency=CNY`.
    pub set: Option<String>,
    /// Whether offers that exist are edited. Otherwise a row that differs is a fault.
    pub update: Option<bool>,
}

/// With any fault, there is nothing to create or update.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ImportPlan {
    pub create: Vec<PlannedOffer>,
    pub update: Vec<PlannedEdit>,
    /// How many of the file's offers exist and are left as they are.
    pub unchanged: usize,
    pub warnings: Vec<ImportWarning>,
    /// Up to 50, each with its row and column, and then a count of the rest.
    pub faults: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PlannedOffer {
    /// Its first row, as a spreadsheet numbers it.
    pub row: usize,
    /// The body for `POST /v1/admin/offers`. Its `id` is set.
    pub offer: NewOffer,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PlannedEdit {
    pub row: usize,
    #[schema(value_type = schema::OfferId)]
    pub id: OfferId,
    #[schema(value_type = String)]
    pub title: Title,
    pub changes: Vec<FieldChange>,
    /// The body for `PATCH /v1/admin/offers/{id}`. Its `expected` is set.
    pub patch: OfferPatch,
}

/// Both values are spelled as in a file, and are empty where there is none.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldChange {
    /// A column's name.
    pub field: String,
    /// The variant that the field belongs to.
    #[schema(value_type = Option<String>, required)]
    pub variant: Option<Sku>,
    pub from: String,
    pub to: String,
}

/// Something that does not stop an import, and may be a slip.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ImportWarning {
    /// Set where the workbook has several.
    #[schema(required)]
    pub sheet: Option<String>,
    pub row: usize,
    pub kind: ImportWarningKind,
    /// The columns, SKUs or offer that it is about.
    pub subject: String,
    /// All of this as an English sentence.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportWarningKind {
    SkippedColumns,
    Free,
    AboveListPrice,
    Past,
    /// The offer has ended, and the new window puts it on sale again.
    Reopens,
    /// The offer was created from this row, and has been edited since.
    EditedSince,
    /// The sale has another offer of this SKU, which the file does not have.
    SameSkuInSale,
    /// An approved offer keeps variants that the file does not have.
    VariantsKept,
}
